"""Points to batches to threads or a cluster, with checkpoints."""

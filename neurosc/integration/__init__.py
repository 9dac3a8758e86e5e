"""Batches of runs, and what is recorded as they advance."""

"""What a run reached, for any equations."""

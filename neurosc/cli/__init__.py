"""The commands, and everything that is printed."""

"""The type of each node."""

"""The cells of a decision table."""

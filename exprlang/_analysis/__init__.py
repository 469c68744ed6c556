"""What shows in a tree without a row."""

"""What to write instead, for text that is a mistake."""

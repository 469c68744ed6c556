"""Python syntax."""

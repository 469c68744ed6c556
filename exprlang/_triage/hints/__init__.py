"""What to write instead, for Python that is a mistake or needs the sandbox."""

"""The host's annotations and models as types."""

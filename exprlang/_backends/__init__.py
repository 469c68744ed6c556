"""The ways to run a `Program` other than the interpreter. Each is a table from function id to rule."""

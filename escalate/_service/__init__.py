"""The HTTP service behind `exprlang serve`. Only `settings` and `editor` can be imported without the `server` extra."""

"""Large tables over columns, with Polars. Each piece gives what the row path would, or leaves its rows to it."""

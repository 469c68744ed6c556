"""A `Program` as one SQL expression, for PostgreSQL and DuckDB."""

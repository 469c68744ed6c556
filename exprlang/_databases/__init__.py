"""Formulas in a database: as SQL, through an ORM, or as a function of SQLite."""

"""Other tables, which formulas see as constants."""

"""Formulas over dataframes: natively where that is sure, and by the row evaluator for the rest."""

from importlib.util import find_spec

if find_spec("polars") is None:
    raise ModuleNotFoundError(
        "dataframes need Polars, which the `frames` extra brings: pip install polars", name="polars"
    )

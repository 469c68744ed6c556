"""Evaluates a program over Polars columns. A row that it is not sure of is left to the row evaluator."""

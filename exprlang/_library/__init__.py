"""The functions and operators of both syntaxes, each declared once."""

"""Spreadsheet syntax."""

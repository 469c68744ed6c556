"""Flows of fields, tables and rules, and the record of a decision."""

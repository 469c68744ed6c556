"""Warnings for what runs, but is probably not what its author meant."""

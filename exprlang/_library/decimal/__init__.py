"""`decimal=True`. The interpreter and the library know nothing of it: it is a pass over the core tree.

The pass puts a conversion wherever a float could enter, and swaps the few operations whose meaning changes.
"""

"""The accelerator: a core tree, and the types seen so far, to a Python function.

Generated code handles what has been seen before, behind guards on exact types and sizes. On anything else, on any
exception, and whenever its bound on the cost nears a limit, it gives up and the interpreter starts the row again.
So it decides no error and no limit: it only returns values that the interpreter would have returned.
"""

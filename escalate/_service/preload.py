"""Imported once, by the process that the computing ones are forked from, so that each starts with all of it loaded."""

import gc
import importlib

from exprlang import Environment

for _module in "escalate._service.app", "escalate._cli":  # A new process runs the command's script again.
    importlib.import_module(_module)

_env = Environment(fields={"a": float, "b": str}, dots=True)
for _source in "round(a * 2)", "=ROUND(a*2,0)":
    _env.check(_source)
    _env.complete(_source, 2)
    _env.compile(_source).explain({"a": 1.5})
    list(_env.compile(_source).evaluate_many([{"a": 1.5}] * 20))
_env.check("b.title()")

gc.freeze()  # A collection would write to every page that the processes share.

"""The ways to evaluate a case. Each gives the outcome, and fails unless it was the one that served."""

from contextlib import suppress

from exprlang import FormulaError
from exprlang._backends.codegen.accelerator import Accelerator
from tests.compiler.running import Compiled, has_lambda_argument
from tests.frames.comparing import over_columns


class _Counted(Accelerator):
    runs = 0

    def _interpret(self, *arguments):
        self.runs += 1
        return super()._interpret(*arguments)


def interpreter(case, program):
    accelerator = _Counted(program)
    try:
        return accelerator.function(many=False)(case.row)
    finally:
        assert accelerator.runs == 1, "the interpreter did not run"


def compiled(case, program):
    """Generated code gives every value itself. It decides no error, so there it must give up."""
    accelerator = Compiled(program, many=False)
    with suppress(FormulaError):
        accelerator.evaluate(case.row)
    cold = accelerator.evaluate.__code__
    if has_lambda_argument(program):
        assert not accelerator.compile(), "it is compiled now, so it must be served"
        return accelerator.evaluate(case.row)
    assert accelerator.compile()
    assert accelerator.evaluate.__code__ is not cold, "no code was generated"
    accelerator.misses = 0
    value = accelerator.evaluate(case.row)
    assert (accelerator.misses == 0) is case.is_compiled, "it is served by generated code unless `only interpreted`"
    return value


def columns(case, program):
    """Two rows of a frame. The row evaluator serves only what the rules leave to it, as they may."""
    found, _ = over_columns(program, [case.row] * 2)
    if found and not isinstance(found[0], FormulaError):
        return found[0]
    value = interpreter(case, program)
    assert not found, "it was sure to fail"
    return value


BACKENDS = {"interpreter": interpreter, "compiled": compiled, "columns": columns}

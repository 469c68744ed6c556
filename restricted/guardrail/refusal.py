"""How the guardrail says no."""

import ast

from exprlang import InvalidFormula


class Refusal(BaseException):
    """Not an `Exception`, so that an author's `except Exception` does not turn it into a quiet wrong value."""

    def __init__(self, message: str, hint: str, node: ast.AST | None = None, *, code: str = "not-allowed") -> None:
        super().__init__(message)
        self._message, self._hint, self._node, self._code = message, hint, node, code

    def _as_error(self) -> InvalidFormula:
        return InvalidFormula(self._message, code=self._code, hint=self._hint)

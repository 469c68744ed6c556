"""`<exprlang-editor>`, and the app that serves it to a host's pages. `make editor` builds static/ from source/."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from escalate._engine import Engine
from escalate._extras import install_command, missing_for_server
from exprlang import Environment

if TYPE_CHECKING:
    from starlette.types import ASGIApp


def authoring_app(
    evaluator_for_request: Callable[[Any], Environment | Engine | Awaitable[Environment | Engine]],
) -> "ASGIApp":
    """An ASGI app that serves `editor.js` and answers its questions. Mount it behind your own login.

    `evaluator_for_request` gets each Starlette `Request`, and gives that tenant's `Environment` or `Engine`. It may be
    async. Its `HTTPException` is shown in the editor, and any other goes to your handlers.
    No formula is evaluated, so no host function is called and no guest starts.
    """
    if not callable(evaluator_for_request):
        kind = type(evaluator_for_request).__name__
        raise TypeError(f"authoring_app takes a function, as in `lambda request: env`, not {kind}")
    if missing_for_server():
        raise ImportError(f"authoring_app needs the `server` extra: run {install_command('server')}")
    from escalate._service.editor.app import create_app

    return create_app(evaluator_for_request)

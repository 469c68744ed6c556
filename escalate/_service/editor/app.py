"""What `authoring_app` gives. It works in threads, as a host's functions cannot be sent to another process."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from escalate._engine import Engine
from escalate._json.documents import analysis_document
from escalate._service import assistance
from escalate._service.bodies import Body, invalid, parse
from escalate._service.declared import Returns, result_type
from escalate._service.editor import files
from escalate._service.errors import HANDLERS, RequestError
from escalate._service.gate import Gate, attending
from escalate._service.settings import Settings
from escalate._service.turns import busy
from exprlang import Environment

_SHORT_BYTES = 2048

_Question = Callable[[Environment | Engine, bytes], object]


class _Asked(Body):
    formula: str
    returns: Returns = None

    @classmethod
    def unknown_key(cls, key: str) -> RequestError:
        return invalid(str(super().unknown_key(key)), "the app's own environment declares the fields and the options")


class _AskedAtCursor(_Asked):
    offset: assistance.Offset


def create_app(evaluator_for_request: Callable[[Request], object], settings: Settings | None = None) -> Starlette:
    answers = _Answers(evaluator_for_request, settings or Settings())
    routes = [
        *files.ROUTES,
        answers.route("POST", "/check", _check),
        answers.route("POST", "/complete", _complete),
        answers.route("POST", "/signature", _signature),
        answers.route("GET", "/functions", lambda evaluator, _: assistance.functions(evaluator)),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(Gate, answers.settings)], exception_handlers=HANDLERS)
    app.state.routes_hint = "GET editor.js or functions, or POST to check, complete or signature"
    return app


class _Answers:
    def __init__(self, evaluator_for_request: Callable[[Request], object], settings: Settings) -> None:
        self._evaluator_for_request, self.settings = evaluator_for_request, settings
        # The work grows with the text. More threads would only take more of the GIL from the host.
        self._short = ThreadPoolExecutor(1, "exprlang-short")
        self._long = ThreadPoolExecutor(1, "exprlang-long")

    def route(self, method: str, path: str, question: _Question) -> Route:
        async def endpoint(request: Request) -> Response:
            return await self._answer(request, question)

        return Route(path, endpoint, methods=[method])

    async def _answer(self, request: Request, question: _Question) -> Response:
        body = await request.body()
        evaluator = await self._evaluator(request)
        threads = self._short if len(body) <= _SHORT_BYTES else self._long
        async with attending(request) as cancellation:

            def respond() -> Response:
                cancellation.check()  # An editor abandons most of its requests.
                return assistance.answer(question(evaluator, body), self.settings)

            try:
                return await asyncio.wait_for(asyncio.wrap_future(threads.submit(respond)), self.settings.wait_seconds)
            except TimeoutError:
                raise busy(self.settings.wait_seconds) from None

    async def _evaluator(self, request: Request) -> Environment | Engine:
        given = await run_in_threadpool(self._evaluator_for_request, request)  # It may well ask a database.
        evaluator = await given if inspect.isawaitable(given) else given
        if not isinstance(evaluator, Environment | Engine):
            kind = type(evaluator).__name__
            raise TypeError(f"the function given to authoring_app must give an Environment or an Engine, not {kind}")
        return evaluator


def _check(evaluator: Environment | Engine, body: bytes) -> object:
    asked = _Asked.of(parse(body))
    return analysis_document(evaluator.check(asked.formula, returns=result_type(asked.returns)))


def _complete(evaluator: Environment | Engine, body: bytes) -> object:
    asked = _AskedAtCursor.of(parse(body))
    return assistance.suggestions(evaluator, asked.formula, asked.offset)


def _signature(evaluator: Environment | Engine, body: bytes) -> object:
    asked = _AskedAtCursor.of(parse(body))
    return assistance.signature(evaluator, asked.formula, asked.offset)

"""What `authoring_app` gives. It works in threads, as a host's functions cannot be sent to another process."""

import asyncio
import inspect
from bisect import bisect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router

from escalate._engine import Engine
from escalate._json.documents import analysis_document
from escalate._service import assistance
from escalate._service.bodies import Body, invalid, parse
from escalate._service.declared import Returns, result_type
from escalate._service.editor import files
from escalate._service.errors import RequestError, refusal, response_for
from escalate._service.gate import Gate, attending
from escalate._service.settings import Settings
from escalate._service.turns import busy
from exprlang import Environment, FormulaError

_SIZES = (1024, 8192)
"""In bytes. The work grows with the text, so each range of sizes has a thread, and waits only for its like."""

_Question = Callable[[Environment | Engine, bytes], object]


class _Asked(Body):
    formula: str
    returns: Returns = None

    @classmethod
    def unknown_key(cls, key: str) -> RequestError:
        return invalid(str(super().unknown_key(key)), "the app's own environment declares the fields and the options")


class _AskedAtCursor(_Asked):
    offset: assistance.Offset


def create_app(evaluator_for_request: Callable[[Request], object], settings: Settings | None = None) -> Router:
    """Not an app of its own, so that `request.app` and the handlers of exceptions stay the host's."""
    answers = _Answers(evaluator_for_request, settings or Settings())
    routes = [
        *files.ROUTES,
        answers.route("POST", "/check", _check),
        answers.route("POST", "/complete", _complete),
        answers.route("POST", "/signature", _signature),
        answers.route("GET", "/functions", lambda evaluator, _: assistance.functions(evaluator)),
    ]
    return Router(routes, middleware=[Middleware(Gate, answers.settings)])


class _Answers:
    def __init__(self, evaluator_for_request: Callable[[Request], object], settings: Settings) -> None:
        self._evaluator_for_request, self.settings = evaluator_for_request, settings
        self._threads = [ThreadPoolExecutor(1, "exprlang-authoring") for _ in range(len(_SIZES) + 1)]

    def route(self, method: str, path: str, question: _Question) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                async with asyncio.timeout(self.settings.wait_seconds) as deadline:
                    return await self._answer(request, question)
            except HTTPException as error:
                return response_for(refusal(error))
            except (FormulaError, RequestError) as error:
                return response_for(error)
            except TimeoutError:
                if deadline.expired():
                    return response_for(busy())
                raise

        return Route(path, endpoint, methods=[method])

    async def _answer(self, request: Request, question: _Question) -> Response:
        body = await request.body()
        evaluator = await self._evaluator(request)
        async with attending(request) as cancellation:

            def respond() -> Response:
                cancellation.check()  # An editor abandons most of its requests.
                return assistance.answer(question(evaluator, body), self.settings)

            return await asyncio.wrap_future(self._threads[bisect(_SIZES, len(body))].submit(respond))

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

"""The HTTP API: from a request to an endpoint's arguments, and from its answer to a response."""

import inspect
from collections.abc import Callable
from typing import Any

import msgspec
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from socinf_incremental.errors import SettingsError, SocinfError

from ...cli.output import ranking_csv
from ...service.board import Board
from ..answers import NotKept, Unavailable
from ..responses import Problem
from .endpoints import PATHS, Endpoints
from .openapi import document
from .shards import Shards
from .updates import stream_updates

_HEADERS = {hdrs.CACHE_CONTROL: "no-store", "X-Content-Type-Options": "nosniff"}
_STATUSES = {NotKept: 404, Unavailable: 503}


def add_api(app: web.Application, board: Board) -> None:
    shards = Shards(board)
    parameters = {path: _parameters(endpoint) for path, endpoint in PATHS.items()}
    for path, endpoint in PATHS.items():
        app.router.add_get(path, _handler(endpoint, parameters[path], board, shards))

    async def updates(request: web.Request) -> web.StreamResponse:
        return await stream_updates(request, board)

    async def openapi(request: web.Request) -> web.Response:
        return _json(document(parameters))

    app.router.add_get("/api/updates", updates, allow_head=False)
    app.router.add_get("/api/openapi.json", openapi)


def _parameters(endpoint: Callable[..., Any]) -> type[msgspec.Struct]:
    _, *parameters = inspect.signature(endpoint).parameters.values()
    fields: list[Any] = [
        (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default)
        for each in parameters
    ]
    return msgspec.defstruct(endpoint.__name__, fields)


def _handler(
    endpoint: Callable[..., Any], parameters: type[msgspec.Struct], board: Board, shards: Shards
) -> Handler:
    repeated = [each.name for each in msgspec.structs.fields(parameters) if each.default == ()]

    async def handle(request: web.Request) -> web.Response:
        given: dict[str, Any] = {name: value for name, value in request.query.items() if value or name == "q"}
        given |= {name: request.query.getall(name, []) for name in repeated} | request.match_info
        try:
            try:
                arguments = msgspec.structs.asdict(msgspec.convert(given, parameters, strict=False))
            except (msgspec.ValidationError, UnicodeError) as error:
                raise SettingsError(f"a parameter is wrong: {error}. See /api/openapi.json.") from None
            answer = await endpoint(Endpoints(board, shards, request), **arguments)
        except SocinfError as error:
            return _json(Problem(str(error)), _STATUSES.get(type(error), 400))
        if arguments.get("format") != "csv":
            return _json(answer)
        # The file is named after the ranking alone: a topic is other people's text.
        download = {hdrs.CONTENT_DISPOSITION: f'attachment; filename="{answer.ranking}.csv"'}
        return web.Response(text=ranking_csv(answer), content_type="text/csv", headers=_HEADERS | download)

    return handle


def _json(answer: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(answer)
    return web.Response(body=body, status=status, content_type="application/json", headers=_HEADERS)

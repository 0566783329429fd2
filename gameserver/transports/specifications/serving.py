"""The routes that serve the two files."""

from aiohttp import web

from gameserver.transports.bodies import answer
from gameserver.transports.paths import base_path
from gameserver.transports.specifications.asyncapi import asyncapi_file
from gameserver.transports.specifications.openapi import openapi_file


def specification_routes() -> list[web.RouteDef]:
    return [web.get("/api/openapi.json", _openapi), web.get("/api/asyncapi.json", _asyncapi)]


async def _openapi(request: web.Request) -> web.Response:
    return answer(openapi_file() | {"servers": [{"url": base_path(request) or "/"}]})


async def _asyncapi(request: web.Request) -> web.Response:
    file, path = asyncapi_file(), {"pathname": f"{base_path(request)}/socket.io/"}
    return answer(file | {"servers": {name: server | path for name, server in file["servers"].items()}})

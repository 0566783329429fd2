"""The routes that serve the two files."""

import msgspec
from aiohttp import web

from gameserver.transports.bodies import answer
from gameserver.transports.specifications.asyncapi import asyncapi_file
from gameserver.transports.specifications.openapi import openapi_file


def specification_routes() -> list[web.RouteDef]:
    return [web.get("/api/openapi.json", _openapi), web.get("/api/asyncapi.json", _asyncapi)]


async def _openapi(request: web.Request) -> web.Response:
    return answer(msgspec.Raw(openapi_file()))


async def _asyncapi(request: web.Request) -> web.Response:
    return answer(msgspec.Raw(asyncapi_file()))

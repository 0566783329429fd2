"""Lets only the operator through to a route."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.refusals import Rejected
from gameserver.transports.bodies import answer
from gameserver.transports.callers import OPERATOR, is_operator


def guarded(work: Callable[[web.Request], Awaitable[object]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        if not is_operator(request):
            raise Rejected("unauthorized" if request.app[OPERATOR] else "operator_off")
        return answer(await work(request) or {})

    return handler

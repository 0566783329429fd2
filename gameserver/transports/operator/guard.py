"""Lets only the operator through to a route, and logs each request that may change something."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.refusals import Rejected
from gameserver.storage import operator_log
from gameserver.storage.database import Database, cause_of
from gameserver.transports.bodies import answer
from gameserver.transports.callers import OPERATOR, address_of, is_operator, relayed_for
from gameserver.transports.operator.log_details import describe_action, describe_body
from gameserver.transports.paths import own_path
from gameserver.transports.refusals import as_refusal

# The database that has the log.
LOG_DATABASE = web.AppKey("operator log", Database)

T = TypeVar("T")
Work = Callable[[web.Request], Awaitable[object]]

log = logging.getLogger(__name__)


def guarded(work: Work) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        # A request that another node has relayed is in the log already.
        return answer(await as_operator(request, work, is_logged=relayed_for(request) is not None) or {})

    return handler


async def as_operator(request: web.Request, work: Callable[[web.Request], Awaitable[T]], *, is_logged: bool) -> T:
    if not is_operator(request):
        raise Rejected("unauthorized" if request.app[OPERATOR] else "operator_off")
    return await (work(request) if is_logged or request.method in ("GET", "HEAD") else _logged(work, request))


async def _logged(work: Callable[[web.Request], Awaitable[T]], request: web.Request) -> T:
    """The entry is stored before the work begins, so that not even a crash leaves a change without one."""
    database, token = request.app[LOG_DATABASE], request.app[OPERATOR]
    action = describe_action(request.method, own_path(request), token)
    details = describe_body(await request.read(), token)
    entry = await database.run(operator_log.begin, time.time(), address_of(request), action, details)
    try:
        result = await work(request)
    except Exception as error:
        refusal = as_refusal(error)
        await _finish(database, entry, refusal.code)
        raise refusal from None
    await _finish(database, entry, "done")
    return result


async def _finish(database: Database, entry: int, outcome: str) -> None:
    """The operator must hear of the outcome, even if the log cannot."""
    try:
        await database.run(operator_log.finish, entry, outcome)
    except (SQLAlchemyError, Rejected) as error:
        log.warning("Entry %s of the operator's log stays without its outcome, %s: %s", entry, outcome, cause_of(error))

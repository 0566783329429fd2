"""Makes a change that the operator has asked for on every node."""

from collections.abc import Awaitable, Callable

from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.transports.relay import Relay


async def on_every_node(relay: Relay | None, request: web.Request, change: Callable[[], Awaitable[None]]) -> None:
    """A room or a seat is on one node, so the change is done if any of them does it."""
    others = [] if relay is None else await relay.to_others(request)
    try:
        await change()
    except Rejected:
        if any(other is not None and other.status == 200 for other in others):
            return
        if None in others:
            raise Rejected("unavailable") from None
        raise

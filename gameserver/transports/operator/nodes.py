"""Passes the operator's request on to every node."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec
from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.transports.relay import Relay

T = TypeVar("T")


async def answers_of_others(relay: Relay | None, request: web.Request, kind: type[T]) -> list[T]:
    """What the other nodes answer to the same request. One that does not answer is left out."""
    others = [] if relay is None else await relay.to_others(request)
    return [msgspec.json.decode(other.body, type=kind) for other in others if other is not None and other.status == 200]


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

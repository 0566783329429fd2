"""The operator's routes that remove and ban a player."""

import asyncio
from functools import partial
from typing import Annotated

import msgspec
from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body
from gameserver.rooms.reasons import Reason
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.storage import rooms
from gameserver.transports.callers import relayed_for
from gameserver.transports.operator.guard import guarded
from gameserver.transports.operator.nodes import on_every_node
from gameserver.transports.relay import Relay


class AccountChoice(msgspec.Struct):
    account: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class PlayerRoutes:
    def __init__(self, core: Core, cluster: Cluster, relay: Relay | None) -> None:
        self._core = core
        self._hub, self._runner, self._accounts = core.hub, core.runner, core.accounts
        self._cluster = cluster
        self._relay = relay

    def routes(self) -> list[web.RouteDef]:
        changes = {"remove": self._remove, "ban": self._ban, "unban": self._unban}
        return [web.post(f"/api/operator/{name}", guarded(change)) for name, change in changes.items()]

    async def _remove(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await self._wake_rooms_of(account, request)

        async def remove() -> None:
            if not self._unseat(account, "removed"):
                raise Rejected("not_found", "That account has no seat")

        await on_every_node(self._relay, request, remove)

    async def _ban(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await self._wake_rooms_of(account, request)
        self._runner.admit()
        unseat = partial(self._unseat, account, "banned")
        await on_every_node(self._relay, request, partial(self._accounts.set_ban, account, True, then=unseat))

    async def _unban(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await on_every_node(self._relay, request, partial(self._accounts.set_ban, account, False))

    async def _wake_rooms_of(self, account: int, request: web.Request) -> None:
        """The node that the operator has called does this for all."""
        if relayed_for(request) is None:
            seats = await self._core.database.look_up(rooms.seats_of, account)
            await asyncio.gather(*(self._cluster.wake(seat.code) for seat in seats))

    def _unseat(self, account: int, reason: Reason) -> bool:
        had_seat = self._hub.unseat(account, self._runner.admit(), reason)
        self._runner.wake()
        return had_seat

"""The operator's routes: what the server is doing, and closing a room or removing a player."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.hub.codes import is_code, read_code
from gameserver.hub.reports import RoomSummary, summarise_sleeping
from gameserver.rooms.reasons import Reason
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.storage import rooms
from gameserver.transports.bodies import answer
from gameserver.transports.callers import OPERATOR, is_operator, relayed_for
from gameserver.transports.relay import Relay

MAX_LISTED = 100
FLUSH_SECONDS = 1
_SUMMED_OVER_NODES = "nodes", "room_count", "sockets", "searching", "late_ticks", "rooms"


class StatusQuery(msgspec.Struct):
    find: str = ""


class RoomChoice(msgspec.Struct):
    code: str


class AccountChoice(msgspec.Struct):
    account: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Operator:
    def __init__(self, core: Core, cluster: Cluster, relay: Relay | None) -> None:
        self._core = core
        self._hub, self._runner, self._accounts = core.hub, core.runner, core.accounts
        self._cluster = cluster
        self._relay = relay

    def routes(self) -> list[web.RouteDef]:
        changes = {"close": self._close, "remove": self._remove, "ban": self._ban, "unban": self._unban}
        posts = [web.post(f"/api/operator/{name}", _guarded(change)) for name, change in changes.items()]
        return [web.get("/api/operator/status", _guarded(self._status)), *posts]

    # The status

    async def _status(self, request: web.Request) -> object:
        """The counts and rooms of all nodes, and the times of this one."""
        text = read_query(request, StatusQuery).find.strip()
        status = await self._own_status(text)
        for other in [] if self._relay is None else await self._relay.to_others(request):
            if other is not None and other.status == 200:
                theirs = msgspec.json.decode(other.body)
                for key in _SUMMED_OVER_NODES:
                    status[key] += theirs[key]
        if relayed_for(request) is None and len(status["rooms"]) < MAX_LISTED:
            status["rooms"] += await self._sleeping_rooms(text, MAX_LISTED - len(status["rooms"]))
        return status

    async def _own_status(self, text: str) -> dict[str, Any]:
        banned = await self._accounts.banned()
        statistics, metrics = self._hub.statistics(), self._core.metrics
        return {
            "nodes": 1,
            "room_count": sum(statistics.rooms.values()),
            "sockets": len(self._core.roster),
            "searching": statistics.searching,
            "late_ticks": statistics.late_ticks,
            "tick_ms": _spread(metrics.tick_seconds),
            "commit_ms": _spread(metrics.commit_seconds),
            "rooms": self._hub.summaries(text, MAX_LISTED),
            "banned": [{"account": account.id, "name": account.name} for account in banned],
        }

    async def _sleeping_rooms(self, text: str, limit: int) -> list[RoomSummary]:
        """A code finds any of them. Other text is looked for only in the latest, since there may be very many."""
        code = read_code(text)
        if self._hub.has_sleeping_rooms():
            # A room leaves memory before it is stored as asleep. The operator gets an answer even if the disk is stuck.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._runner.flush(), FLUSH_SECONDS)
        stored = await self._core.database.read(rooms.sleeping_snapshots, code if is_code(code) else "", MAX_LISTED)
        return [room for room in summarise_sleeping(stored, text) if not self._hub.holds(room.code)][:limit]

    # Changes

    async def _close(self, request: web.Request) -> None:
        code = read_code((await read_body(request, RoomChoice)).code)
        if relayed_for(request) is None:
            await self._cluster.wake(code)

        async def close() -> None:
            self._hub.close_room(code, self._runner.admit())
            self._runner.wake()

        await self._on_every_node(request, close)

    async def _remove(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await self._wake_rooms_of(account, request)

        async def remove() -> None:
            if not self._unseat(account, "removed"):
                raise Rejected("not_found", "That account has no seat")

        await self._on_every_node(request, remove)

    async def _ban(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await self._wake_rooms_of(account, request)
        self._runner.admit()
        unseat = partial(self._unseat, account, "banned")
        await self._on_every_node(request, partial(self._accounts.set_ban, account, True, then=unseat))

    async def _unban(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await self._on_every_node(request, partial(self._accounts.set_ban, account, False))

    async def _wake_rooms_of(self, account: int, request: web.Request) -> None:
        """The node that the operator has called does this for all."""
        if relayed_for(request) is None:
            seats = await self._core.database.look_up(rooms.seats_of, account)
            await asyncio.gather(*(self._cluster.wake(seat.code) for seat in seats))

    def _unseat(self, account: int, reason: Reason) -> bool:
        had_seat = self._hub.unseat(account, self._runner.admit(), reason)
        self._runner.wake()
        return had_seat

    async def _on_every_node(self, request: web.Request, change: Callable[[], Awaitable[None]]) -> None:
        """A room or a seat is on one node, so the change is done if any of them does it."""
        others = [] if self._relay is None else await self._relay.to_others(request)
        try:
            await change()
        except Rejected:
            if any(other is not None and other.status == 200 for other in others):
                return
            if None in others:
                raise Rejected("unavailable") from None
            raise


def _guarded(work: Callable[[web.Request], Awaitable[object]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        if not is_operator(request):
            raise Rejected("unauthorized" if request.app[OPERATOR] else "operator_off")
        return answer(await work(request) or {})

    return handler


def _spread(seconds: Collection[float]) -> dict[str, float] | None:
    if not seconds:
        return None
    ranked = sorted(seconds)
    return {"median": round(1000 * ranked[len(ranked) // 2], 2), "most": round(1000 * ranked[-1], 2)}

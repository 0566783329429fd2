"""The operator's routes: what the server is doing, and closing a room."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import web

from gameserver.game.requests import read_body, read_query
from gameserver.hub.codes import is_code, read_code
from gameserver.hub.reports import RoomSummary, summarise_sleeping
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.storage import rooms
from gameserver.transports.callers import relayed_for
from gameserver.transports.operator.guard import guarded
from gameserver.transports.operator.nodes import answers_of_others, on_every_node
from gameserver.transports.operator.stored import until_stored
from gameserver.transports.relay import Relay

MAX_LISTED = 100
FLUSH_SECONDS = 1
_SUMMED_OVER_NODES = "nodes", "room_count", "sockets", "searching", "late_ticks", "rooms"


class StatusQuery(msgspec.Struct):
    find: str = ""


class RoomChoice(msgspec.Struct):
    code: str


class RoomRoutes:
    def __init__(self, core: Core, cluster: Cluster, relay: Relay | None) -> None:
        self._core = core
        self._hub, self._runner, self._accounts = core.hub, core.runner, core.accounts
        self._cluster = cluster
        self._relay = relay

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/operator/status", guarded(self._status)),
            web.post("/api/operator/close", guarded(self._close)),
        ]

    # The status

    async def _status(self, request: web.Request) -> object:
        """The counts and rooms of all nodes, and the times of this one."""
        text = read_query(request, StatusQuery).find.strip()
        status = await self._own_status(text)
        for theirs in await answers_of_others(self._relay, request, dict[str, Any]):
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
            now = self._runner.admit()
            room = self._hub.find(code).id
            self._hub.close_room(code, now)
            await until_stored(self._core, {room: code})

        await on_every_node(self._relay, request, close)


def _spread(seconds: Collection[float]) -> dict[str, float] | None:
    if not seconds:
        return None
    ranked = sorted(seconds)
    return {"median": round(1000 * ranked[len(ranked) // 2], 2), "most": round(1000 * ranked[-1], 2)}

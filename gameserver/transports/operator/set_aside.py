"""The operator's routes that list the rooms which are set aside, and retry or close one."""

import asyncio
from functools import partial

import msgspec
from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.hub.codes import is_code, read_code
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.storage import set_aside
from gameserver.storage.set_aside import RoomsSetAside
from gameserver.transports.callers import relayed_for
from gameserver.transports.operator.guard import guarded
from gameserver.transports.operator.nodes import on_every_node
from gameserver.transports.operator.rooms import RoomChoice
from gameserver.transports.operator.stored import until_stored
from gameserver.transports.relay import Relay

MAX_LISTED = 100


class SetAsideQuery(msgspec.Struct):
    code: str = ""
    game: str = ""


class Retried(msgspec.Struct):
    cause: str | None
    """Why the room is still set aside, or None if it is not."""


class SetAsideRoutes:
    def __init__(self, core: Core, cluster: Cluster, relay: Relay | None) -> None:
        self._core = core
        self._hub, self._runner, self._database, self._writer = core.hub, core.runner, core.database, core.writer
        self._cluster = cluster
        self._relay = relay
        # Otherwise a retry could load a room as it was before another retry let it play on.
        self._retrying = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/operator/set-aside", guarded(self._list)),
            web.post("/api/operator/set-aside/retry", guarded(self._retry)),
            web.post("/api/operator/set-aside/close", guarded(self._close)),
        ]

    async def _list(self, request: web.Request) -> RoomsSetAside:
        query = read_query(request, SetAsideQuery)
        code, game = read_code(query.code), query.game.strip().lower()
        if (code and not is_code(code)) or not game.isprintable():
            return RoomsSetAside(0, [])
        return await self._database.read(set_aside.find, self._cluster.games(), code, game, MAX_LISTED)

    async def _retry(self, request: web.Request) -> Retried:
        code = await self._wake_chosen(request)
        await on_every_node(self._relay, request, partial(self._retry_here, code))
        return Retried(await self._database.look_up(set_aside.cause_for, code))

    async def _close(self, request: web.Request) -> None:
        await on_every_node(self._relay, request, partial(self._close_here, await self._wake_chosen(request)))

    async def _wake_chosen(self, request: web.Request) -> str:
        """A sleeping room of a game that is not loaded is set aside as it wakes."""
        code = read_code((await read_body(request, RoomChoice)).code)
        if is_code(code) and relayed_for(request) is None:
            await self._cluster.wake(code)
        return code

    async def _retry_here(self, code: str) -> None:
        runner = self._runner
        async with self._retrying:
            runner.admit()
            rooms = self._rooms_here(code)
            await runner.flush()
            unfiled = [entry for room in rooms for entry in self._writer.unfiled_entries(room)]
            # The read takes its turn among the writes, so it sees every entry that is no longer unfiled.
            for stored in await self._database.run(set_aside.read_to_retry, code, unfiled, runner.now()):
                if stored.id in rooms:
                    self._hub.retry_set_aside(stored, runner.admit())
            await runner.flush()

    async def _close_here(self, code: str) -> None:
        now = self._runner.admit()
        rooms = self._rooms_here(code)
        self._hub.close_set_aside(rooms, now)
        await until_stored(self._core, dict.fromkeys(rooms, code))

    def _rooms_here(self, code: str) -> list[int]:
        if not (rooms := self._hub.rooms_set_aside(code)):
            raise Rejected("not_set_aside", "No room with that code is set aside")
        return rooms

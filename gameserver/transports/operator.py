"""The operator's routes: what the server is doing, and closing a room or removing a player."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial
from itertools import islice
from typing import Annotated, Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.rooms.directory import Table
from gameserver.rooms.records import Cancel, Leave
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.runner import Runner
from gameserver.transports.bodies import answer
from gameserver.transports.callers import OPERATOR, is_operator
from gameserver.transports.relay import Relay

MOST_LISTED = 100


class Search(msgspec.Struct):
    find: str = ""


class Closing(msgspec.Struct):
    code: str


class Player(msgspec.Struct):
    account: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Operator:
    def __init__(self, runner: Runner, accounts: Accounts, relay: Relay | None) -> None:
        self._runner, self._accounts, self._relay = runner, accounts, relay

    def routes(self) -> list[web.RouteDef]:
        changes = {"close": self._close, "remove": self._remove, "ban": self._ban, "unban": self._unban}
        posts = [
            web.post(f"/api/operator/{name}", _guarded(partial(self._everywhere, change)))
            for name, change in changes.items()
        ]
        return [web.get("/api/operator/status", _guarded(self._status)), *posts]

    async def _everywhere(self, change: Callable[[web.Request], Awaitable[None]], request: web.Request) -> None:
        """A room or a seat is on one node, so the change is done if any of them does it."""
        others = [] if self._relay is None else await self._relay.to_others(request)
        try:
            await change(request)
        except Rejected:
            if not any(other is not None and other.status == 200 for other in others):
                if None in others:
                    raise Rejected("unavailable") from None
                raise

    async def _status(self, request: web.Request) -> object:
        """The counts and rooms of all nodes, and the times of this one."""
        status = await self._own_status(request)
        for other in [] if self._relay is None else await self._relay.to_others(request):
            if other is not None and other.status == 200:
                theirs = msgspec.json.decode(other.body)
                for key in ("nodes", "room_count", "sockets", "searching", "late_ticks", "rooms"):
                    status[key] += theirs[key]
        return status

    async def _own_status(self, request: web.Request) -> dict[str, Any]:
        runner, wanted = self._runner, read_query(request, Search).find.strip().casefold()
        banned, rooms = await self._accounts.banned(), runner.hub.rooms
        found = (table for table in reversed(rooms.tables.values()) if not wanted or wanted in _words(table))
        return {
            "nodes": 1,
            "room_count": len(rooms.tables),
            "sockets": runner.sockets,
            "searching": len(runner.hub.searching),
            "late_ticks": rooms.late_ticks,
            "tick_ms": _spread(runner.metrics.tick_seconds),
            "commit_ms": _spread(runner.metrics.commit_seconds),
            "rooms": [_describe(table) for table in islice(found, MOST_LISTED)],
            "banned": [{"account": account.id, "name": account.name} for account in banned],
        }

    async def _close(self, request: web.Request) -> None:
        self._runner.command(self._runner.hub.rooms.find((await read_body(request, Closing)).code), Cancel())
        self._runner.hub.standing.advance(self._runner.now())

    async def _remove(self, request: web.Request) -> None:
        if not self._unseat((await read_body(request, Player)).account):
            raise Rejected("not_found", "That account has no seat")

    async def _ban(self, request: web.Request) -> None:
        account = (await read_body(request, Player)).account
        self._runner.check_available()
        await self._accounts.set_ban(account, True, then=lambda: self._unseat(account))

    async def _unban(self, request: web.Request) -> None:
        await self._accounts.set_ban((await read_body(request, Player)).account, False)

    def _unseat(self, account: int) -> bool:
        rooms, found = self._runner.hub.rooms, False
        for table in list(rooms.tables.values()):
            if (index := table.room.seat_of(account)) is not None and table.room.record.seats[index].holder == "player":
                client, found = table.seated.get(account), True
                self._runner.command(table, Leave(index))
                if client is not None:
                    rooms.send(client, "game_cancelled")
        return found


def _guarded(work: Callable[[web.Request], Awaitable[object]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        if not is_operator(request):
            raise Rejected("unauthorized" if request.app[OPERATOR] else "operator_off")
        return answer(await work(request) or {})

    return handler


def _words(table: Table) -> str:
    room = table.room
    return " ".join([room.record.code, room.plugin.name, *(seat.name for seat in room.record.seats)]).casefold()


def _describe(table: Table) -> dict[str, object]:
    record = table.room.record
    players = [
        {"name": seat.name, "account": seat.account, "bot": seat.holder == "bot", "here": seat.present or seat.remote}
        for seat in record.seats
        if seat.holder != "nobody"
    ]
    about = {"code": record.code, "game": table.room.plugin.name, "phase": record.phase, "public": record.public}
    return about | {"players": players, "spectators": len(table.spectators)}


def _spread(seconds: Collection[float]) -> dict[str, float] | None:
    ranked = sorted(seconds)
    return (
        {"median": round(1000 * ranked[len(ranked) // 2], 2), "most": round(1000 * ranked[-1], 2)} if ranked else None
    )

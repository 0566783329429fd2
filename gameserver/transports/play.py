"""The routes on which a turn game is played with no socket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from aiohttp import web

from gameserver.adapters.protocol2 import requests
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body
from gameserver.hub.codes import read_code
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.credentials import digest_of
from gameserver.runtime.http_session import Caller, HttpSession, refusal_code
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.refusals import status_of

_PATHS = frozenset(["/api/rooms", "/api/search", "/api/me/rooms", "/api/me/turns"])


def is_play_path(path: str) -> bool:
    """Refusals there are protocol 2's, also those of a wrong method or an unknown event."""
    return path in _PATHS or path.startswith("/api/rooms/")


class Play:
    def __init__(self, cluster: Cluster) -> None:
        self._core = cluster.core
        self._events = cluster.events

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/rooms", self._create),
            web.get("/api/rooms/{code}", self._show),
            web.post("/api/rooms/{code}/{event}", self._room_event),
        ]

    async def _create(self, request: web.Request) -> web.Response:
        async with self._session(request) as session:
            return _respond(await session.send("create_game", await _read_argument(request)))

    async def _show(self, request: web.Request) -> web.Response:
        async with self._session(request) as session:
            return _respond(await session.send_to_room("get_room", {"room": request.match_info["code"]}))

    async def _room_event(self, request: web.Request) -> web.Response:
        code, event = request.match_info["code"], request.match_info["event"]
        async with self._session(request) as session:
            if event not in requests.ROOM_EVENTS:
                raise Rejected("unknown_event", event=event[:40])
            argument = {"room": code} | await _read_argument(request)
            # It is read here too, because on the way to its room the caller would already be marked as present.
            parsed = requests.read(event, [argument])
            assert isinstance(parsed, requests.RoomRequest)
            if read_code(parsed.room) != read_code(code):
                raise Rejected("bad_argument", event=event, cause="`room` is not the room that the path names")
            # A request cannot follow a room, so to watch it is to look at it once.
            return _respond(
                await session.send_to_room("get_room" if event in ("watch", "unwatch") else event, argument)
            )

    @asynccontextmanager
    async def _session(self, request: web.Request) -> AsyncIterator[HttpSession]:
        token = bearer_of(request)
        caller = Caller(await self._core.accounts.holder(token), digest_of(token), address_of(request))
        with closing(HttpSession(caller, self._core.roster, self._events)) as session:
            yield session


async def _read_argument(request: web.Request) -> dict[str, Any]:
    """It is JSON whatever its `Content-Type` says, since curl calls it a form unless told otherwise."""
    if (await request.read()).strip() in (b"", b"null"):
        return {}
    return await read_body(request, dict[str, Any])


def _respond(answer: bytes) -> web.Response:
    code = refusal_code(answer)
    status, headers = 200 if code is None else status_of(code), {"Cache-Control": "no-store"}
    return web.Response(body=answer, status=status, content_type="application/json", headers=headers)

"""The routes on which a turn game is played with no socket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any, cast

import msgspec
from aiohttp import web

from gameserver.adapters.protocol2 import requests
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.hub.codes import read_code
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.credentials import digest_of
from gameserver.runtime.http_session import Caller, HttpSession, refusal_code
from gameserver.runtime.player_notices import check_not_muted, worded
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.connection import on_hang_up
from gameserver.transports.play_bodies import Done, OwnRoom, OwnRooms, Phase, Queued, TurnsQuery
from gameserver.transports.refusals import status_of

_PATHS = frozenset(["/api/rooms", "/api/search", "/api/me/rooms", "/api/me/turns"])


def is_play_path(path: str) -> bool:
    """Refusals there are protocol 2's, also those of a wrong method or an unknown event."""
    return path in _PATHS or path.startswith("/api/rooms/")


class Play:
    def __init__(self, cluster: Cluster) -> None:
        self._core = cluster.core
        self._events = cluster.events
        self._searches, self._polls, self._own_rooms = cluster.http.searches, cluster.http.polls, cluster.http.own_rooms

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/rooms", self._create),
            web.get("/api/rooms/{code}", self._show),
            web.post("/api/rooms/{code}/{event}", self._room_event),
            web.post("/api/search", self._search),
            web.delete("/api/search", self._stop_search),
            web.get("/api/search", self._queued),
            web.get("/api/me/rooms", self._rooms),
            # The answer to a HEAD would use up farewells, and show none.
            web.get("/api/me/turns", self._turns, allow_head=False),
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
            if event == "chat":
                check_not_muted(session.session.mute)
            # A request cannot follow a room, so to watch it is to look at it once.
            return _respond(
                await session.send_to_room("get_room" if event in ("watch", "unwatch") else event, argument)
            )

    async def _search(self, request: web.Request) -> web.Response:
        async with self._caller(request) as caller:
            return _respond(await self._searches.start(caller, await _read_argument(request)))

    async def _stop_search(self, request: web.Request) -> web.Response:
        async with self._caller(request) as caller:
            await self._searches.stop(caller.account)
            return answer(Done())

    async def _queued(self, request: web.Request) -> web.Response:
        async with self._caller(request) as caller:
            return answer(Queued(await self._searches.is_queued(caller.account)))

    async def _rooms(self, request: web.Request) -> web.Response:
        async with self._caller(request) as caller:
            survey = await self._own_rooms.survey(caller.account, documents=False)
        if not survey.is_complete:
            raise Rejected("unavailable")
        rooms = [OwnRoom(each.code, each.game, cast(Phase, each.phase), each.your_turn) for each in survey.rooms]
        return answer(OwnRooms(rooms))

    async def _turns(self, request: web.Request) -> web.Response:
        async with self._caller(request) as caller:
            seconds = read_query(request, TurnsQuery).wait
            with self._polls.opened(caller) as poll, on_hang_up(request, poll.abandon):
                poll.session.mute, poll.session.hear_notice = caller.holder.mute, lambda notice: poll.hurry()
                try:
                    documents = await self._polls.wait(poll, seconds)
                except Rejected:
                    # If a ban has ended the poll, this raises the refusal that says so.
                    await self._core.accounts.holder(bearer_of(request))
                    raise
        turns: dict[str, object] = {"turns": [msgspec.Raw(document) for document in documents]}
        if notices := self._core.accounts.notices_for(poll.session.mute):
            turns["notices"] = [worded(notice, self._core.adapter.default_texts) for notice in notices]
        return answer(turns)

    @asynccontextmanager
    async def _caller(self, request: web.Request) -> AsyncIterator[Caller]:
        token = bearer_of(request)
        caller = Caller(await self._core.accounts.holder(token), digest_of(token), address_of(request))
        with self._searches.attending(caller.account):
            yield caller

    @asynccontextmanager
    async def _session(self, request: web.Request) -> AsyncIterator[HttpSession]:
        async with self._caller(request) as caller:
            with closing(HttpSession(caller, self._core.roster, self._events)) as session:
                session.session.mute = caller.holder.mute
                yield session


async def _read_argument(request: web.Request) -> dict[str, Any]:
    """It is JSON whatever its `Content-Type` says, since curl calls it a form unless told otherwise."""
    if (await request.read()).strip() in (b"", b"null"):
        return {}
    return await read_body(request, dict[str, Any])


def _respond(acknowledgement: bytes) -> web.Response:
    code = refusal_code(acknowledgement)
    return answer(msgspec.Raw(acknowledgement), 200 if code is None else status_of(code))

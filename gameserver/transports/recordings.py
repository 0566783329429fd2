"""The routes for recordings of realtime matches."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

import msgspec
from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_query
from gameserver.netcode.frames import Header, line_of
from gameserver.runtime.core import Core
from gameserver.storage import recordings
from gameserver.storage.gzip_pieces import GzipOfPieces
from gameserver.storage.recordings import Recording, RecordingWithParts
from gameserver.storage.replays import OPERATOR, PUBLIC
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, is_operator
from gameserver.transports.history import GameName, ListQuery, Moment, account_of


class RecordingsQuery(ListQuery, kw_only=True):
    game: GameName
    before: Moment | None = None


class DownloadQuery(msgspec.Struct):
    part: Annotated[int, msgspec.Meta(ge=0, description="Only this one of the recording's `parts`.")] | None = None


class Recordings(msgspec.Struct):
    recordings: list[Recording]


class RecordingRoutes:
    def __init__(self, core: Core) -> None:
        self._database, self._accounts, self._limits = core.database, core.accounts, core.limits

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/recordings", self._list),
            web.get("/api/recordings/{id}", self._describe),
            web.get("/api/recordings/{id}/download", self._download),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        query = read_query(request, RecordingsQuery)
        viewer = OPERATOR if is_operator(request) else await account_of(request, self._accounts) or PUBLIC
        found = await self._database.read(recordings.listed, viewer, query.game, query.before, query.limit)
        return answer(Recordings(found))

    async def _describe(self, request: web.Request) -> web.Response:
        return answer(await self._recording(request))

    async def _download(self, request: web.Request) -> web.Response:
        part, address = read_query(request, DownloadQuery).part, address_of(request)
        self._limits.recording_bytes.check(address)
        recording = await self._recording(request)
        if part is not None and part not in recording.parts:
            raise Rejected("not_found", "The recording has no such part. Old ones are deleted")
        # The bytes are charged beforehand, so that downloads which begin together all count.
        parts = recording.parts if part is None else [part]
        self._limits.recording_bytes.charge(address, recording.bytes * len(parts) / len(recording.parts))
        name = f"{recording.game}-{recording.run or recording.id}.jsonl.gz"
        headers = {"Content-Type": "application/gzip", "Content-Disposition": f'attachment; filename="{name}"'}
        return web.Response(body=self._file(recording, parts), headers=headers)

    async def _recording(self, request: web.Request) -> RecordingWithParts:
        self._limits.replays.spend(None, address_of(request))
        return await self._database.read(recordings.read, request.match_info["id"])

    async def _file(self, recording: RecordingWithParts, parts: list[int]) -> AsyncIterator[bytes]:
        """Only one part is in memory at a time."""
        file = GzipOfPieces()
        yield file.begin(line_of(Header(1, recording.game, recording.tick_seconds)))
        for part in parts:
            yield await asyncio.to_thread(file.add, await self._database.read(recordings.read_part, recording, part))
        yield file.end()

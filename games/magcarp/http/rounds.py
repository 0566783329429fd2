"""`GET /rounds/magcarp`, with exactly the keys that it had in 2024."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from aiohttp import web

from games.magcarp.contest.plan import stamp
from games.magcarp.contest.schedule import Contest, Status
from games.magcarp.http.answers import Answer, answering, spellings
from games.magcarp.http.arena import Arena, current_run, name_of, time_of
from gameserver import LiveRoom

RUNS_LISTED = 10


class Entry(NamedTuple):
    start: float
    end: float
    name: str
    status: Status


class Rounds:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    def table(self) -> list[web.RouteDef]:
        return spellings("GET", "/rounds/magcarp", answering(self._rounds))

    async def _rounds(self, request: web.Request) -> Answer:
        room = await self._arena.host.room(request)
        if self._arena.contest is None:
            now, entries = time.time(), await self._latest_runs(room)
        else:
            now, entries = time_of(room), sorted(_rounds_of(self._arena.contest, room), reverse=True)
        rounds = [
            {"name": name, "startAt": stamp(start), "endAt": stamp(end)}
            | {"duration": round(end - start), "status": status, "repeat": 0}
            for start, end, name, status in entries
        ]
        return {"gameName": "magcarp", "now": stamp(now), "rounds": rounds}

    async def _latest_runs(self, room: LiveRoom) -> list[Entry]:
        current = current_run(room)
        _, past = await self._arena.history.runs(current.number, None, RUNS_LISTED - 1)
        return [
            Entry(run.started_at, run.ended_at, name_of(run), "active" if run is current else "ended")
            for run in (current, *past)
        ]


def _rounds_of(contest: Contest, room: LiveRoom) -> Iterator[Entry]:
    now, slots, pause = time_of(room), contest.timetable(), contest.settings.break_seconds
    # Bots read every round's times, so one that waits for the organiser is put after all that have theirs.
    free_at = max([now + 1, *(slot.end for slot in slots if slot.end is not None)])
    for slot in slots:
        start, end = slot.start, slot.end
        if start is None or end is None:
            start = free_at + pause
            end = free_at = start + slot.round.seconds
        yield Entry(start, end, slot.round.name, slot.status(room.run, now))
    # Some bots fly only while a round is active.
    if contest.settings.warm_up is not None and room.state.round is None:
        run = current_run(room)
        yield Entry(run.started_at, run.ended_at, "warm-up", "active")

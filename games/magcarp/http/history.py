"""Finished runs and leaderboards. Each answer is kept a moment, since some bots ask before every move."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Hashable, Iterable
from typing import Any, TypeVar

import msgspec

from games.magcarp.options import Options
from games.magcarp.scores import Profile, Record, Score, combined, one_run
from games.magcarp.worlds import BREAK
from gameserver import Account, Host, Run, Standing

KEEP_SECONDS = 1
MOST_KEPT = 256
MOST_RUNS = 200  # that one leaderboard of recent runs adds up
MOST_BREAKS = 2000  # Beyond so many, a page of the oldest runs may begin too early.

T = TypeVar("T")
Records = list[tuple[int, str, Record]]
"""Each team's id, name and record."""


class History:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._kept: dict[Hashable, tuple[float, asyncio.Task[Any]]] = {}

    def forget_teams(self) -> None:
        self._kept.pop("teams", None)

    async def teams(self) -> list[tuple[Account, Profile]]:
        return await self._once("teams", self._host.members)

    async def runs(self, before: int, world: str | None, limit: int, offset: int = 0) -> tuple[int, list[Run]]:
        return await self._once((before, world, limit, offset), lambda: self._read_runs(before, world, limit, offset))

    async def _read_runs(self, before: int, world: str | None, limit: int, offset: int) -> tuple[int, list[Run]]:
        """The breaks between a contest's rounds are stored as runs too, and are left out."""
        if world is not None:
            return await self._host.runs(options=Options(world), before=before, limit=limit, offset=offset)
        count, breaks = await self._host.runs(options=Options(BREAK.id), before=before, limit=MOST_BREAKS)
        total, page = await self._host.runs(before=before, limit=limit + len(breaks), offset=offset)
        # The offset has passed over so many breaks in place of runs.
        skipped = sum(each.number > page[0].number for each in breaks) if page else 0
        return total - count, [run for run in page if run.options.world != BREAK.id][skipped : skipped + limit]

    async def standings(self, run: int) -> list[Standing]:
        return await self._once(run, lambda: self._host.standings(run))

    async def banned(self, teams: Iterable[int | None]) -> set[int]:
        ids = frozenset(team for team in teams if team is not None)
        return await self._once(ids, lambda: self._host.banned(ids))

    async def all_time(self, world: str | None) -> Records:
        found = []
        for team, profile in await self.teams():
            if records := [record for key, record in profile.worlds.items() if world in (None, key)]:
                found.append((team.id, team.name, combined(records)))
        return found

    async def recent(self, before: int, world: str | None, count: int, since: float) -> Records:
        records: defaultdict[int, list[Record]] = defaultdict(list)
        names: dict[int, str] = {}
        for run in (await self.runs(before, world, count))[1]:
            for standing in await self.standings(run.number) if run.ended_at >= since else ():
                if standing.account is not None:
                    names.setdefault(standing.account, standing.name)
                    records[standing.account].append(one_run(msgspec.convert(standing.rewards, Score), run.number))
        banned = await self.banned(records)
        names |= {team.id: team.name for team, _ in await self.teams()}
        return [(team, names[team], combined(some)) for team, some in records.items() if team not in banned]

    async def _once(self, key: Hashable, read: Callable[[], Coroutine[Any, Any, T]]) -> T:
        now = time.monotonic()
        if key not in self._kept or self._kept[key][0] < now - KEEP_SECONDS:
            self._kept = {
                key: kept for key, kept in list(self._kept.items())[-MOST_KEPT:] if kept[0] >= now - KEEP_SECONDS
            }
            self._kept[key] = now, asyncio.create_task(read())
        task: asyncio.Task[T] = self._kept[key][1]
        return await asyncio.shield(task)

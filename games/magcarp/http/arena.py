"""The arena as the hub's routes show it: its worlds, its runs, and who is left out of its lists."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from games.magcarp.contest.plan import stamp
from games.magcarp.contest.schedule import Contest
from games.magcarp.http.answers import Answer
from games.magcarp.http.history import History
from games.magcarp.options import Options
from games.magcarp.worlds import BREAK, TICK_SECONDS, World
from gameserver import Host, LiveRoom, Rejected, Run


class Arena:
    def __init__(self, host: Host, worlds: Mapping[str, World], contest: Contest | None) -> None:
        self.host, self.contest = host, contest
        self.history = History(host)
        self.entering = asyncio.Lock()
        """Teams enter in turn, or several could take a contest's last place."""
        self.world_numbers = {world: number for number, world in enumerate(worlds, 1)}
        self._worlds = worlds

    def public_worlds(self) -> Mapping[str, World]:
        return self._worlds if self.contest is None else self.contest.public_worlds()

    def world_named(self, typed: str) -> str:
        """The id of a world that is named by its id or its number."""
        worlds = self.public_worlds()
        for world in worlds:
            if typed.strip().lower() in (world, str(self.world_numbers[world])):
                return world
        raise Rejected("unknown_world", f"The world must be one of: {', '.join(worlds) or 'none is public yet'}")

    def describe(self, runs: Sequence[Run], current: Run) -> list[Answer]:
        worlds = {**self.public_worlds(), BREAK.id: BREAK}
        rounds = {} if self.contest is None else {slot.run: slot.round.name for slot in self.contest.timetable()}
        return [
            {
                "id": run.number,
                "run_number": run.number,
                "world_id": run.options.world,
                "world_name": worlds[run.options.world].name if run.options.world in worlds else run.options.world,
                "arena_name": name_of(run),
                "round": rounds.get(run.number),
                "started_at": stamp(run.started_at),
                "ended_at": None if run is current else stamp(run.ended_at),
                "status": "running" if run is current else "finished",
            }
            for run in runs
        ]

    async def excluded(self, teams: Iterable[int | None]) -> set[int]:
        """It has those of these teams that are banned, and all that are disqualified."""
        banned = await self.history.banned(teams)
        entrants = {} if self.contest is None else self.contest.progress.teams
        return banned | {team for team, entrant in entrants.items() if entrant.disqualified}

    def may_rank(self, team: int) -> bool:
        """In a contest, the lists of all time have only its teams."""
        return self.contest is None or self.contest.may_rank(team)


def current_run(room: LiveRoom) -> Run:
    """The run under way, with the time at which it is due to end."""
    assert room.run is not None
    state = room.state
    return Run(room.run, Options(state.world.id), room.started_at, room.started_at + state.ticks * TICK_SECONDS)


def time_of(room: LiveRoom) -> float:
    """That of its latest tick. A contest goes by it, so that routes and the schedule never disagree."""
    return room.started_at + room.tick * TICK_SECONDS


def name_of(run: Run) -> str:
    return f"{run.options.world}-{run.number}"

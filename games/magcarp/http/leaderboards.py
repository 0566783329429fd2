"""`GET /api/leaderboard`: the ranking of one run, or of many added up."""

import time
from typing import Any, Literal

import msgspec
from aiohttp import web
from msgspec.structs import asdict

from games.magcarp.http.answers import Answer, Count, answering
from games.magcarp.http.arena import Arena, current_run
from games.magcarp.http.history import MOST_RUNS
from games.magcarp.scores import Score, places_by, score_of
from gameserver import LiveRoom, Rejected, read_query

_PERIODS = {"hour": 3600, "day": 24 * 3600}


class BoardQuery(msgspec.Struct):
    scope: Literal["all", "world", "run", "last_10"] = "all"
    run_id: Count | None = None
    world: str | None = None
    period: Literal["all", "hour", "day"] = "all"
    sort: Literal["gold", "gold_collected", "carpets_lost", "distance_travelled"] = "gold"


class Leaderboards:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._history = arena, arena.history

    def table(self) -> list[web.RouteDef]:
        return [web.get("/api/leaderboard", answering(self._leaderboard))]

    async def _leaderboard(self, request: web.Request) -> Answer:
        arena, query = self._arena, read_query(request, BoardQuery)
        room = await arena.host.room(request)
        if query.scope == "run":
            return await self._run_board(room, query)
        if query.scope == "world" and query.world is None:
            raise Rejected("bad_request", cause="scope=world needs world, an id or a number")
        world, before = None if query.world is None else arena.world_named(query.world), current_run(room).number
        if query.scope == "last_10" or query.period != "all":
            since = time.time() - _PERIODS[query.period] if query.period in _PERIODS else 0
            records = await self._history.recent(before, world, 10 if query.scope == "last_10" else MOST_RUNS, since)
        else:
            records = await self._history.all_time(world)
        rows = [(team, name, record.total, asdict(record)) for team, name, record in records if arena.may_rank(team)]
        teams = _ranked(rows, query.sort)
        return {"scope": query.scope, "world_number": world and arena.world_numbers[world], "teams": teams}

    async def _run_board(self, room: LiveRoom, query: BoardQuery) -> Answer:
        run = current = current_run(room)
        if query.run_id is None or query.run_id == current.number:
            state = room.state
            scores = [(team, state.teams[seat].name, score_of(state, seat)) for seat, team in enumerate(room.accounts)]
        else:
            found = (await self._history.runs(min(query.run_id + 1, current.number), None, 1))[1]
            if not found or (run := found[0]).number != query.run_id:
                raise Rejected("not_found", f"There is no run {query.run_id}")
            standings = await self._history.standings(run.number)
            scores = [(line.account, line.name, msgspec.convert(line.rewards, Score)) for line in standings]
        excluded = await self._arena.excluded(team for team, _, _ in scores)
        rows = [(team, name, score, asdict(score)) for team, name, score in scores if team not in excluded]
        return {"scope": "run", "run": self._arena.describe([run], current)[0], "teams": _ranked(rows, query.sort)}


def _ranked(rows: list[tuple[Any, str, Score, Answer]], measure: str) -> list[Answer]:
    sign = 1 if measure == "carpets_lost" else -1
    ranks = places_by([(sign * getattr(score, measure), *score.rank_key) for _, _, score, _ in rows])
    return [
        {"rank": rank, "team_id": team, "name": name, **shown}
        for rank, (team, name, _, shown) in sorted(zip(ranks, rows, strict=True), key=lambda ranked: ranked[0])
    ]

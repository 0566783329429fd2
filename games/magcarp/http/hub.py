"""The hub: teams, worlds, votes, runs and leaderboards."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web
from msgspec import Meta
from msgspec.structs import asdict

from games.magcarp.http.answers import Handler, as_json, spellings, token_of
from games.magcarp.http.history import MOST_RUNS, History
from games.magcarp.http.votes import Votes
from games.magcarp.options import Options
from games.magcarp.scores import Format, Profile, Score, score_of
from games.magcarp.worlds import TICK_SECONDS, World
from gameserver import Host, LiveRoom, Rejected, Run, read_body, read_query

Answer = dict[str, object]
Count = Annotated[int, Meta(ge=0, lt=2**31)]

_PERIODS = {"hour": 3600, "day": 24 * 3600}
_ROUNDS_LISTED = 10


class Registration(msgspec.Struct, forbid_unknown_fields=True):
    name: str | None = None
    format: Format | None = None
    pace: bool | None = None
    token: str | None = None


class Vote(msgspec.Struct):
    world_id: str | int
    token: str | None = None


class RunsQuery(msgspec.Struct):
    world: str | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: Count = 0


class BoardQuery(msgspec.Struct):
    scope: Literal["all", "world", "run", "last_10"] = "all"
    run_id: Count | None = None
    world: str | None = None
    period: Literal["all", "hour", "day"] = "all"
    sort: Literal["gold", "gold_collected", "carpets_lost", "distance_travelled"] = "gold"


class Hub:
    def __init__(self, host: Host, worlds: Mapping[str, World], pinned: str | None) -> None:
        self._host, self._worlds, self._pinned = host, worlds, pinned
        self._numbers = {world: number for number, world in enumerate(worlds, 1)}
        self._history = History(host)
        self._votes = Votes(host)

    def table(self) -> list[web.RouteDef]:
        reads = {
            "/api/teams": self._teams,
            "/api/teams/me": self._me,
            "/api/worlds": self._list_worlds,
            "/api/votes": self._list_votes,
            "/api/runs": self._runs,
            "/api/leaderboard": self._leaderboard,
            "/health": self._health,
        }
        return [
            *(web.get(path, _answering(read)) for path, read in reads.items()),
            *spellings("GET", "/rounds/magcarp", _answering(self._rounds)),
            web.post("/api/teams", _answering(self._register)),
            web.post("/api/votes", _answering(self._vote)),
            web.get("/api/magcarp/openapi.yaml", _openapi),
        ]

    # Teams

    async def _register(self, request: web.Request) -> Answer:
        form = await read_body(request, Registration)

        def choose(profile: Profile) -> None:
            profile.format = form.format or profile.format
            profile.pace = profile.pace if form.pace is None else form.pace

        issued = {}
        if form.token is None:
            if form.name is None:
                raise Rejected("bad_request", cause="a new team needs a name")
            team, issued["token"] = await self._host.add_bot(request, form.name, choose)
        else:
            await self._host.edit(request, token=form.token.strip(), name=form.name, profile=choose)
            team = await self._host.caller(request, form.token.strip())
        self._history.forget_teams()
        return {"team_id": team.id, "name": team.name, **issued}

    async def _teams(self, request: web.Request) -> Answer:
        return {"teams": [{"name": team.name} for team, _ in await self._history.teams()]}

    async def _me(self, request: web.Request) -> Answer:
        team = await self._host.caller(request, token_of(request))
        profile: Profile = await self._host.profile(team)
        return {"team_id": team.id, "name": team.name, "format": profile.format, "pace": profile.pace}

    # Worlds and votes

    async def _list_worlds(self, request: web.Request) -> Answer:
        arena = await self._host.room(request)
        worlds = [
            {**asdict(world), "world_number": self._numbers[key], "active": key == arena.state.world.id}
            for key, world in self._worlds.items()
        ]
        return {"active": self._active(request, arena), "worlds": worlds}

    async def _list_votes(self, request: web.Request) -> Answer:
        votes = Counter((await self._votes.valid(request)).values())
        worlds = [{"world_id": key, "name": world.name, "votes": votes[key]} for key, world in self._worlds.items()]
        return {"total_votes": votes.total(), "worlds": worlds}

    async def _vote(self, request: web.Request) -> Answer:
        form = await read_body(request, Vote)
        team = await self._host.caller(request, token_of(request) or (form.token and form.token.strip()))
        world = self._world(str(form.world_id))
        if self._pinned is not None:
            raise Rejected("world_pinned", f"The operator has pinned the arena to {self._pinned}")
        votes = await self._votes.valid(request)
        votes[team.id] = world
        return {"world_id": world, "votes": list(votes.values()).count(world), "total_votes": len(votes)}

    def _world(self, typed: str) -> str:
        """The id of a world that is named by its id or its number."""
        for world, number in self._numbers.items():
            if typed.strip().lower() in (world, str(number)):
                return world
        raise Rejected("unknown_world", f"The world must be one of: {', '.join(self._worlds)}")

    # Runs

    def _active(self, request: web.Request, arena: LiveRoom) -> Answer:
        run, state = _current(arena), arena.state
        return {
            **self._describe(run, running=True),
            "run_id": run.number,
            "room": arena.code,
            "url": self._host.url(request),
            "ends_at": _stamp(run.ended_at),
            "seconds_remaining": round((state.ticks - state.tick) * TICK_SECONDS),
            "tick": state.tick,
            "teams": len(state.teams),
        }

    def _describe(self, run: Run, running: bool) -> Answer:
        world = run.options.world
        return {
            "id": run.number,
            "run_number": run.number,
            "world_id": world,
            "world_name": self._worlds[world].name if world in self._worlds else world,
            "arena_name": _name(run),
            "started_at": _stamp(run.started_at),
            "ended_at": None if running else _stamp(run.ended_at),
            "status": "running" if running else "finished",
        }

    async def _runs(self, request: web.Request) -> Answer:
        query, now = read_query(request, RunsQuery), _current(await self._host.room(request))
        world = None if query.world is None else self._world(query.world)
        live = [now] if world in (None, now.options.world) else []
        total, past = await self._history.runs(now.number, world, query.limit, max(0, query.offset - len(live)))
        runs = [self._describe(run, run is now) for run in [*live[query.offset :], *past][: query.limit]]
        return {"runs": runs, "total": total + len(live), "limit": query.limit, "offset": query.offset}

    async def _rounds(self, request: web.Request) -> Answer:
        now = _current(await self._host.room(request))
        rounds = [
            {"name": _name(run), "startAt": _stamp(run.started_at), "endAt": _stamp(run.ended_at)}
            | {
                "duration": round(run.ended_at - run.started_at),
                "status": "active" if run is now else "ended",
                "repeat": 0,
            }
            for run in (now, *(await self._history.runs(now.number, None, _ROUNDS_LISTED - 1))[1])
        ]
        return {"gameName": "magcarp", "now": _stamp(time.time()), "rounds": rounds}

    async def _health(self, request: web.Request) -> Answer:
        now = _current(await self._host.room(request))
        return {
            "status": "ok",
            "active_arena": _name(now),
            "runs": now.number,
            "teams": len(await self._history.teams()),
        }

    # Leaderboards

    async def _leaderboard(self, request: web.Request) -> Answer:
        query, arena = read_query(request, BoardQuery), await self._host.room(request)
        if query.scope == "run":
            return await self._run_board(arena, query)
        if query.scope == "world" and query.world is None:
            raise Rejected("bad_request", cause="scope=world needs world, an id or a number")
        world, before = None if query.world is None else self._world(query.world), _current(arena).number
        if query.scope == "last_10" or query.period != "all":
            since = time.time() - _PERIODS[query.period] if query.period in _PERIODS else 0
            records = await self._history.recent(before, world, 10 if query.scope == "last_10" else MOST_RUNS, since)
        else:
            records = await self._history.all_time(world)
        teams = _ranked([(team, name, record.total, asdict(record)) for team, name, record in records], query.sort)
        return {"scope": query.scope, "world_number": world and self._numbers[world], "teams": teams}

    async def _run_board(self, arena: LiveRoom, query: BoardQuery) -> Answer:
        run, state = _current(arena), arena.state
        if running := query.run_id in (None, run.number):
            scores = [(team, state.teams[seat].name, score_of(state, seat)) for seat, team in enumerate(arena.accounts)]
        else:
            assert query.run_id is not None
            found = (await self._history.runs(min(query.run_id + 1, run.number), None, 1))[1]
            if not found or (run := found[0]).number != query.run_id:
                raise Rejected("not_found", f"There is no run {query.run_id}")
            standings = await self._history.standings(run.number)
            scores = [(line.account, line.name, msgspec.convert(line.rewards, Score)) for line in standings]
        banned = await self._history.banned(team for team, _, _ in scores)
        rows = [(team, name, score, asdict(score)) for team, name, score in scores if team not in banned]
        teams = _ranked(rows, query.sort)
        return {"scope": "run", "run": self._describe(run, running), "teams": teams}


def _ranked(rows: list[tuple[Any, str, Score, Answer]], measure: str) -> list[Answer]:
    sign = 1 if measure == "carpets_lost" else -1
    rows.sort(key=lambda row: (sign * getattr(row[2], measure), row[2].rank_key))
    return [
        {"rank": rank, "team_id": team, "name": name, **shown} for rank, (team, name, _, shown) in enumerate(rows, 1)
    ]


def _current(arena: LiveRoom) -> Run:
    """The run under way, with the time at which it is due to end."""
    assert arena.run is not None
    state = arena.state
    return Run(arena.run, Options(state.world.id), arena.started_at, arena.started_at + state.ticks * TICK_SECONDS)


def _name(run: Run) -> str:
    return f"{run.options.world}-{run.number}"


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _answering(answer: Callable[[web.Request], Awaitable[Answer]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        return as_json(await answer(request))

    return handler


async def _openapi(request: web.Request) -> web.FileResponse:
    return web.FileResponse(Path(__file__).with_name("openapi.yaml"), headers={"Content-Type": "application/yaml"})

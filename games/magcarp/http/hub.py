"""The hub: the worlds, the runs and the server's health. It also gathers the other routes beside those for play."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta
from msgspec.structs import asdict

from games.magcarp.contest.plan import stamp
from games.magcarp.contest.schedule import Contest
from games.magcarp.http.answers import Answer, Count, answering
from games.magcarp.http.arena import Arena, current_run, name_of
from games.magcarp.http.contest import ContestRoutes
from games.magcarp.http.leaderboards import Leaderboards
from games.magcarp.http.organiser import Organiser
from games.magcarp.http.rounds import Rounds
from games.magcarp.http.teams import Teams
from games.magcarp.http.votes import Votes
from games.magcarp.worlds import BREAK, TICK_SECONDS, World
from gameserver import Host, read_query


class RunsQuery(msgspec.Struct):
    world: str | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: Count = 0


class Hub:
    def __init__(
        self, host: Host, worlds: Mapping[str, World], pinned: str | None, contest: Contest | None = None
    ) -> None:
        self._host, self._pinned = host, pinned
        self._arena = Arena(host, worlds, contest)

    def table(self) -> list[web.RouteDef]:
        arena = self._arena
        return [
            web.get("/api/worlds", answering(self._worlds)),
            web.get("/api/runs", answering(self._runs)),
            web.get("/health", answering(self._health)),
            web.get("/api/magcarp/openapi.yaml", _openapi),
            *Teams(arena).table(),
            *Votes(arena, self._pinned).table(),
            *Rounds(arena).table(),
            *Leaderboards(arena).table(),
            *ContestRoutes(arena).table(),
            *Organiser(arena).table(),
        ]

    async def _worlds(self, request: web.Request) -> Answer:
        arena, room = self._arena, await self._host.room(request)
        run, state = current_run(room), room.state
        active = {
            **arena.describe([run], run)[0],
            "run_id": run.number,
            "room": room.code,
            "url": self._host.url(request),
            "ends_at": stamp(run.ended_at),
            "seconds_remaining": round((state.ticks - state.tick) * TICK_SECONDS),
            "tick": state.tick,
            "teams": len(state.teams),
        }
        worlds = [
            {**asdict(world), "world_number": arena.world_numbers[key], "active": key == state.world.id}
            for key, world in arena.public_worlds().items()
        ]
        return {"active": active, "worlds": worlds, "contest": arena.contest and arena.contest.settings.name}

    async def _runs(self, request: web.Request) -> Answer:
        query, now = read_query(request, RunsQuery), current_run(await self._host.room(request))
        world = None if query.world is None else self._arena.world_named(query.world)
        live = [now] if world in (None, now.options.world) and now.options.world != BREAK.id else []
        total, past = await self._arena.history.runs(now.number, world, query.limit, max(0, query.offset - len(live)))
        runs = self._arena.describe([*live[query.offset :], *past][: query.limit], now)
        return {"runs": runs, "total": total + len(live), "limit": query.limit, "offset": query.offset}

    async def _health(self, request: web.Request) -> Answer:
        now = current_run(await self._host.room(request))
        teams = sum(self._arena.may_rank(team.id) for team, _ in await self._arena.history.teams())
        return {"status": "ok", "active_arena": name_of(now), "runs": now.number, "teams": teams}


async def _openapi(request: web.Request) -> web.FileResponse:
    return web.FileResponse(Path(__file__).with_name("openapi.yaml"), headers={"Content-Type": "application/yaml"})

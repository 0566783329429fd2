"""The routes of a contest's organiser, who has the operator's token."""

import asyncio
from functools import partial
from typing import Annotated

import msgspec
from aiohttp import web

from games.magcarp.contest.schedule import Contest, Slot
from games.magcarp.contest.spreadsheets import as_cell, name_key, write_csv
from games.magcarp.files import suggestion
from games.magcarp.http.answers import Answer, Handler, answering, as_csv_file
from games.magcarp.http.arena import Arena, time_of
from games.magcarp.http.contest import describe_contest, open_contest
from games.magcarp.http.team_import import TeamImport
from games.magcarp.worlds import TICK_SECONDS
from gameserver import Rejected, read_body

# The answer to `start` or `stop` waits at most so many ticks for the arena's next run.
MOST_TICK_WAITS = 5


class RoundChoice(msgspec.Struct, forbid_unknown_fields=True):
    round: str


class Start(RoundChoice):
    again: bool = False


class TeamChoice(msgspec.Struct, forbid_unknown_fields=True):
    team: int | Annotated[str, msgspec.Meta(max_length=200)]
    """Its id, or its name."""


class Disqualification(TeamChoice):
    reason: Annotated[str, msgspec.Meta(max_length=200)] = ""


class Organiser:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._host = arena, arena.host
        self._import = TeamImport(arena)

    def table(self) -> list[web.RouteDef]:
        works: dict[str, Handler] = {
            "start": answering(self._start),
            "stop": answering(self._stop),
            "disqualify": answering(self._disqualify),
            "reinstate": answering(self._reinstate),
            "token": answering(self._replace_token),
            "teams": answering(self._import_teams),
            "teams.csv": self._import_teams_to_csv,
        }
        return [web.post(f"/api/operator/magcarp/{name}", partial(self._guard, work)) for name, work in works.items()]

    async def _guard(self, work: Handler, request: web.Request) -> web.Response:
        response = await self._host.as_operator(request, work)
        # Some of these answers have tokens.
        response.headers["Cache-Control"] = "no-store"
        return response

    # Rounds

    async def _start(self, request: web.Request) -> Answer:
        form = await read_body(request, Start)
        contest, room = await open_contest(self._arena, request)
        contest.start(_round_named(contest, form.round), room.run, time_of(room), again=form.again)
        return await self._after_run(request, room.run)

    async def _stop(self, request: web.Request) -> Answer:
        form = await read_body(request, RoundChoice)
        contest, room = await open_contest(self._arena, request)
        contest.stop(_round_named(contest, form.round), time_of(room))
        return await self._after_run(request, room.run)

    async def _after_run(self, request: web.Request, run: int | None) -> Answer:
        """The run ends with its next tick. The organiser is answered once that is stored too."""
        await self._host.save_schedule()
        for _ in range(MOST_TICK_WAITS):
            if (await self._host.room(request)).run != run:
                break
            await asyncio.sleep(TICK_SECONDS)
        return await self._saved(request)

    async def _saved(self, request: web.Request) -> Answer:
        await self._host.save_schedule()
        return await describe_contest(self._arena, request)

    # Teams

    async def _disqualify(self, request: web.Request) -> Answer:
        form = await read_body(request, Disqualification)
        contest, _ = await open_contest(self._arena, request)
        entrant = contest.progress.teams[await self._team_named(contest, form.team)]
        entrant.disqualified, entrant.reason = True, form.reason.strip()
        return await self._saved(request)

    async def _reinstate(self, request: web.Request) -> Answer:
        form = await read_body(request, TeamChoice)
        contest, _ = await open_contest(self._arena, request)
        entrant = contest.progress.teams[await self._team_named(contest, form.team)]
        if entrant.disqualified:
            contest.check_space_for(1)
        entrant.disqualified, entrant.reason = False, ""
        return await self._saved(request)

    async def _replace_token(self, request: web.Request) -> Answer:
        form = await read_body(request, TeamChoice)
        contest, _ = await open_contest(self._arena, request)
        team, token = await self._host.replace_token(await self._team_named(contest, form.team))
        return {"team_id": team.id, "name": team.name, "token": token}

    async def _team_named(self, contest: Contest, given: int | str) -> int:
        """Text is the name with which a team was entered, or else its account's name, or else its id."""
        teams = contest.progress.teams
        if isinstance(given, int):
            candidates = [given]
        else:
            # Of teams with one name, all but the latest have been deleted or renamed.
            candidates = [team for team in reversed(teams) if name_key(teams[team].name) == name_key(given)]
            if (account := await self._host.find(given)) is not None:
                candidates.append(account.id)
            candidates += [team for team in teams if str(team) == given.strip()]
        for team in candidates:
            if team in teams:
                return team
        raise Rejected("not_found", f"The contest has no team {given!r:.60}. GET /api/magcarp/contest lists them")

    async def _import_teams(self, request: web.Request) -> Answer:
        imported = await self._import.run(request)
        return {"teams": [{"team_id": team.id, "name": team.name, "token": token} for team, token in imported]}

    async def _import_teams_to_csv(self, request: web.Request) -> web.Response:
        rows = [(team.id, as_cell(team.name), token) for team, token in await self._import.run(request)]
        return as_csv_file(write_csv([("team_id", "name", "token"), *rows]), "tokens.csv")


def _round_named(contest: Contest, typed: str) -> Slot:
    """By its id, or else by its name."""
    slots = contest.timetable()
    by_id = {slot.round.id: slot for slot in slots}
    found = by_id.get(name_key(typed)) or next((s for s in slots if name_key(s.round.name) == name_key(typed)), None)
    if found is None:
        raise Rejected("not_found", f"The contest has no round {typed[:40]!r}. {suggestion(typed[:40], by_id)}")
    return found

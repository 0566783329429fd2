"""What everybody may know of a contest: its rounds, its teams and its standings."""

from aiohttp import web

from games.magcarp.contest import standings
from games.magcarp.contest.plan import Round, stamp
from games.magcarp.contest.schedule import Contest, Slot
from games.magcarp.http.answers import Answer, answering, as_csv_file, as_json, attached
from games.magcarp.http.arena import Arena, time_of
from gameserver import LiveRoom, Rejected, Standing


async def open_contest(arena: Arena, request: web.Request) -> tuple[Contest, LiveRoom]:
    """Raises `Rejected` if there is no contest, or its notes are not at hand because the arena is not open."""
    if arena.contest is None:
        raise Rejected("not_found", "This server runs no contest. GAMESERVER_MAGCARP_CONTEST names a contest's file")
    return arena.contest, await arena.host.room(request)


async def describe_contest(arena: Arena, request: web.Request) -> Answer:
    contest, _ = await open_contest(arena, request)
    banned = await arena.history.banned(contest.progress.teams)
    room = await arena.host.room(request)
    settings, now = contest.settings, time_of(room)
    rounds = [_describe_round(slot, room) for slot in contest.timetable()]
    statuses = {each["status"] for each in rounds}
    return {
        "id": settings.id,
        "name": settings.name,
        "description": settings.description,
        "now": stamp(now),
        "phase": "coming" if statuses == {"not started"} else "finished" if statuses == {"ended"} else "running",
        "registration": settings.registration,
        "format": settings.format,
        "pace": settings.pace,
        "room": room.code,
        "warm_up": settings.warm_up,
        "rounds": rounds,
        "teams": [
            {"team_id": team, "name": entrant.name, "disqualified": entrant.disqualified}
            for team, entrant in contest.progress.teams.items()
            if team not in banned
        ],
    }


def _describe_round(slot: Slot, room: LiveRoom) -> Answer:
    world = slot.played_in
    return {
        "id": slot.round.id,
        "name": slot.round.name,
        "counts": slot.round.counts,
        "seconds": slot.seconds,
        "status": slot.status(room.run, time_of(room)),
        "starts_at": slot.start and stamp(slot.start),
        "ends_at": slot.end and stamp(slot.end),
        "world_id": world and world.id,
        "world_name": world and world.name,
        "run_id": slot.run,
    }


class ContestRoutes:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._results: dict[int, list[Standing]] = {}  # By run.
        self._added_up: tuple[object, list[standings.Line]] = None, []  # The last standings, after what they came from.

    def table(self) -> list[web.RouteDef]:
        return [
            web.get("/api/magcarp/contest", answering(self._contest)),
            web.get("/api/magcarp/contest/standings", answering(self._standings)),
            web.get("/api/magcarp/contest/standings.json", self._json_file),
            web.get("/api/magcarp/contest/standings.csv", self._csv_file),
        ]

    async def _contest(self, request: web.Request) -> Answer:
        return await describe_contest(self._arena, request)

    async def _standings(self, request: web.Request) -> Answer:
        contest, rounds, lines = await self._add_up(request)
        named = [{"id": each.id, "name": each.name} for each in rounds]
        return {"contest": contest.settings.name, "rounds": named, "teams": lines}

    async def _json_file(self, request: web.Request) -> web.Response:
        return attached(as_json(await self._standings(request)), "standings.json")

    async def _csv_file(self, request: web.Request) -> web.Response:
        _, rounds, lines = await self._add_up(request)
        return as_csv_file(standings.as_csv(lines, [each.id for each in rounds]), "standings.csv")

    async def _add_up(self, request: web.Request) -> tuple[Contest, list[Round], list[standings.Line]]:
        """It gives the finished rounds that count, in the order in which they were played."""
        contest, room = await open_contest(self._arena, request)
        counted = {slot.run: slot.round for slot in contest.timetable() if slot.run and slot.round.counts}
        runs = sorted(counted.keys() - {room.run})
        for run in runs:
            # A result never changes, but one that is empty may be one that is not stored yet.
            self._results[run] = self._results.get(run) or await self._arena.host.standings(run)
        excluded = await self._arena.excluded(contest.progress.teams)
        teams = {team: entrant.name for team, entrant in contest.progress.teams.items() if team not in excluded}
        sources = teams, [run for run in runs if self._results[run]]
        if self._added_up[0] != sources:
            results = {counted[run].id: self._results[run] for run in runs}
            self._added_up = sources, standings.add_up(teams, results, keep_names=contest.is_closed)
        return contest, [counted[run] for run in runs], self._added_up[1]

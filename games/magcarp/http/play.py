"""`POST /play/magcarp/player/move`."""

import asyncio
import time

from aiohttp import web

from games.magcarp.contest.schedule import Contest
from games.magcarp.http.answers import accepts_gzip, as_refusal, as_snapshot, spellings, token_of
from games.magcarp.http.commands import read_commands
from games.magcarp.http.private_rooms import PrivateRooms
from games.magcarp.http.snapshots import Snapshots
from games.magcarp.http.watch import Watch
from games.magcarp.http.windows import Windows
from games.magcarp.orders import Order, Orders, judge
from games.magcarp.scores import Profile
from games.magcarp.worlds import BREAK, TICK_SECONDS
from gameserver import Account, Host, LiveRoom, Rejected

TEAM_REQUESTS = 5  # in any second
MOST_TICK_WAITS = 10

_TOO_OFTEN = f"rate limit exceeded: {TEAM_REQUESTS} requests per second per token"
_TWICE = "rate limit exceeded: 1 command per tick"


class Play:
    def __init__(self, host: Host, contest: Contest | None = None, *, limits_teams: bool = True) -> None:
        self._host, self._contest, self._limits_teams = host, contest, limits_teams
        self._snapshots = Snapshots()
        self._private_rooms = PrivateRooms(host)
        self._teams = Windows(TEAM_REQUESTS)
        self._waiting: set[int] = set()  # the paced teams that have a request held back

    def table(self) -> list[web.RouteDef]:
        return [
            *spellings("POST", "/play/magcarp/player/move", self._move),
            *Watch(self._host, self._snapshots, self._move).table(),
        ]

    async def _move(self, request: web.Request) -> web.Response:
        try:
            team = await self._host.caller(request, token_of(request))
            profile: Profile = await self._host.profile(team)
            if self._contest is not None:
                profile = self._contest.with_defaults(team.id, profile)
            while self._limits_teams and (wait := self._teams.enter(team.id, time.monotonic())):
                await self._hold(team, profile, wait, _TOO_OFTEN)
            errors: list[str] = []
            orders, commanding = read_commands(await request.read(), errors)
            code = (request.query_string and request.query.get("room")) or None
            for _ in range(MOST_TICK_WAITS):
                room = await self._host.room(request, code, team)
                if room.phase == "finished":
                    if room.run is None or not profile.pace:
                        raise Rejected("match_over")
                    # The arena's next run is a moment away, and many paced bots stop at their first error.
                    await self._hold(team, profile, TICK_SECONDS, _TWICE)
                    continue
                self._private_rooms.check_told(room, team)
                seat = room.enter()
                if room.state is None or room.state.world.id == BREAK.id:
                    raise Rejected("not_started")
                self._private_rooms.note_playing(room, team)
                if not commanding or not (wait := room.wait_for(seat)):
                    self._command(room, seat, orders, errors, profile)
                    gzip = accepts_gzip(request)
                    return as_snapshot(
                        self._snapshots.body(room.state, seat, profile.format, team.name, errors, gzip), gzip
                    )
                await self._hold(team, profile, wait + 0.002, _TWICE)
            raise Rejected("rate_limited", _TWICE)
        except Rejected as refusal:
            return as_refusal(self._host, *await self._private_rooms.explain(request, refusal))

    async def _hold(self, team: Account, profile: Profile, seconds: float, refusal: str) -> None:
        if not profile.pace or team.id in self._waiting:
            raise Rejected("rate_limited", refusal)
        self._waiting.add(team.id)
        try:
            await asyncio.sleep(seconds)
        finally:
            self._waiting.remove(team.id)

    @staticmethod
    def _command(room: LiveRoom, seat: int, orders: list[Order], errors: list[str], profile: Profile) -> None:
        state = room.state
        if valid := judge(state, seat, orders, errors):  # a batch with nothing valid does not use up the tick
            room.submit(seat, Orders(list(valid.values())))
            if not room.ticking:
                errors.append("the room stands still until its players are back")
        elif orders and not (
            profile.pace or state.config.enable_respawn or state.carpets.health[state.fleet(seat)].any()
        ):
            raise Rejected("player_destroyed")

"""`POST /play/magcarp/player/move`, and its twin for watchers."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Hashable
from functools import lru_cache

from aiohttp import web

from games.magcarp.http.answers import as_json, error_of, spellings, token_of
from games.magcarp.http.commands import read_commands
from games.magcarp.http.snapshots import Snapshots
from games.magcarp.http.votes import Votes
from games.magcarp.orders import Order, Orders, judge
from games.magcarp.scores import Profile
from gameserver import Account, Host, LiveRoom, Rejected

TEAM_REQUESTS = 5  # in any second
WATCHER_REQUESTS = 30  # from one address
MOST_TICK_WAITS = 10

_TOO_OFTEN = f"rate limit exceeded: {TEAM_REQUESTS} requests per second per token"
_TWICE = "rate limit exceeded: 1 command per tick"


class Windows:
    """Sliding seconds. A request that is refused here does not fill its window."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._times: dict[Hashable, deque[float]] = {}
        self._sweep_at = 1024

    def enter(self, key: Hashable, now: float) -> float:
        """0 if the request is let in, else the seconds until it would be."""
        if (times := self._times.get(key)) is None:
            if len(self._times) >= self._sweep_at:
                self._times = {key: times for key, times in self._times.items() if times[-1] > now - 1}
                self._sweep_at = max(1024, 2 * len(self._times))
            times = self._times[key] = deque(maxlen=self._size)
        if len(times) == self._size and times[0] + 1 > now:
            return times[0] + 1 - now
        times.append(now)
        return 0


class Play:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._snapshots = Snapshots()
        self._votes = Votes(host)
        self._teams, self._watchers = Windows(TEAM_REQUESTS), Windows(WATCHER_REQUESTS)
        self._waiting: set[int] = set()  # the paced teams that have a request held back

    def table(self) -> list[web.RouteDef]:
        return [
            *spellings("POST", "/play/magcarp/player/move", self._move),
            web.post("/api/visualizer/move", self._watch),
        ]

    async def _move(self, request: web.Request) -> web.Response:
        try:
            team = await self._host.caller(request, token_of(request))
            profile: Profile = await self._host.profile(team)
            while wait := self._teams.enter(team.id, time.monotonic()):
                await self._hold(team, profile, wait, _TOO_OFTEN)
            errors: list[str] = []
            orders, commanding = read_commands(await request.read(), errors)
            for _ in range(MOST_TICK_WAITS):
                room = await self._room(request, team)
                if room.phase == "finished":
                    raise Rejected("match_over")
                seat = room.enter()
                if room.state is None:
                    raise Rejected("not_started")
                if not commanding or not (wait := room.wait_for(seat)):
                    self._command(room, seat, orders, errors, profile)
                    gzip = _accepts_gzip(request.headers.get("Accept-Encoding", ""))
                    return _snapshot(
                        self._snapshots.body(room.state, seat, profile.format, team.name, errors, gzip), gzip
                    )
                await self._hold(team, profile, wait + 0.002, _TWICE)
            raise Rejected("rate_limited", _TWICE)
        except Rejected as refusal:
            return self._refuse(refusal)

    async def _watch(self, request: web.Request) -> web.Response:
        if token_of(request) or "Authorization" in request.headers:
            return await self._move(request)
        try:
            if self._watchers.enter(self._host.address(request), time.monotonic()):
                raise Rejected(
                    "rate_limited", f"rate limit exceeded: {WATCHER_REQUESTS} requests per second per address"
                )
            if read_commands(await request.read(), [])[1]:
                raise Rejected("watcher", "a watcher cannot command: send X-Auth-Token")
            if (state := (await self._room(request, None)).state) is None:
                raise Rejected("not_started")
            gzip = _accepts_gzip(request.headers.get("Accept-Encoding", ""))
            return _snapshot(self._snapshots.body(state, None, "spec", "", [], gzip), gzip)
        except Rejected as refusal:
            return self._refuse(refusal)

    async def _room(self, request: web.Request, team: Account | None) -> LiveRoom:
        code = (request.query_string and request.query.get("room")) or None
        room = await self._host.room(request, code, team)
        if not self._votes.needs_last_look(room):
            return room
        await self._votes.take_last_look(request, room.run)
        return await self._host.room(request, code, team)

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

    def _refuse(self, refusal: Rejected) -> web.Response:
        status, number, words = error_of(refusal.code)
        text = words or refusal.text or self._host.text(refusal.code, **refusal.fields)
        return as_json({"error": text, "errCode": number}, status)


@lru_cache(64)
def _accepts_gzip(header: str) -> bool:
    offers = dict(re.findall(r"([\w*-]+)(?:\s*;\s*q=([\d.]+))?", header.lower()))
    weight = offers.get("gzip", offers.get("*"))
    return weight is not None and (not weight or bool(weight.strip("0.")))


def _snapshot(body: bytes, gzip: bool) -> web.Response:
    headers = {"Content-Type": "application/json", "Vary": "Accept-Encoding"}
    return web.Response(body=body, headers=headers | {"Content-Encoding": "gzip"} if gzip else headers)

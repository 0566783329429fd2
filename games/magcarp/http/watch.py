"""`POST /api/visualizer/move`: the world for a watcher, who has no token and no fleet."""

import math
import time
from weakref import WeakKeyDictionary

from aiohttp import web

from games.magcarp.http.answers import Handler, accepts_gzip, as_refusal, as_snapshot, token_of
from games.magcarp.http.commands import read_commands
from games.magcarp.http.snapshots import Snapshots
from games.magcarp.http.windows import Windows
from games.magcarp.state import State
from games.magcarp.watched import watched_state
from gameserver import Host, LiveRoom, Rejected

WATCHER_REQUESTS = 30  # in any second, from one address

_TOO_OFTEN = f"rate limit exceeded: {WATCHER_REQUESTS} requests per second per address"


class Watch:
    def __init__(self, host: Host, snapshots: Snapshots, move: Handler) -> None:
        """A request with a token goes to `move`."""
        self._host = host
        self._snapshots = snapshots
        self._move = move
        self._watchers = Windows(WATCHER_REQUESTS)
        self._delayed: WeakKeyDictionary[State, State] = WeakKeyDictionary()

    def table(self) -> list[web.RouteDef]:
        return [web.post("/api/visualizer/move", self._watch)]

    async def _watch(self, request: web.Request) -> web.Response:
        if token_of(request) or "Authorization" in request.headers:
            return await self._move(request)
        try:
            if self._watchers.enter(self._host.address(request), time.monotonic()):
                raise Rejected("rate_limited", _TOO_OFTEN)
            if read_commands(await request.read(), [])[1]:
                raise Rejected("watcher", "a watcher cannot command: send X-Auth-Token")
            room = await self._host.room(request, request.query.get("room") or None)
            if room.state is None:
                raise Rejected("not_started")
            gzip = accepts_gzip(request)
            state, notes = self._shown(room)
            return as_snapshot(self._snapshots.body(state, None, "spec", "", notes, gzip), gzip)
        except Rejected as refusal:
            return as_refusal(self._host, refusal)

    def _shown(self, room: LiveRoom) -> tuple[State, list[str]]:
        """The state that a watcher may see, and a line for `errors` if that is not the present one."""
        state: State = room.state
        if not state.watch_delay or room.phase == "finished":
            return state, []
        shown = self._delayed.get(state)
        if shown is None or shown.tick != state.tick:
            shown = self._delayed[state] = watched_state(state, room.spectator_entities())
        if state.watch_delay == math.inf:
            return shown, ["watchers see the world once the round is over"]
        return shown, [f"watchers see the world {state.watch_delay:g} s late"]

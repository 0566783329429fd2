"""`POST /api/visualizer/move`: the world for a watcher, who has no token and no fleet."""

import time

from aiohttp import web

from games.magcarp.http.answers import Handler, accepts_gzip, as_refusal, as_snapshot, token_of
from games.magcarp.http.commands import read_commands
from games.magcarp.http.snapshots import Snapshots
from games.magcarp.http.windows import Windows
from gameserver import Host, Rejected

WATCHER_REQUESTS = 30  # in any second, from one address

_TOO_OFTEN = f"rate limit exceeded: {WATCHER_REQUESTS} requests per second per address"


class Watch:
    def __init__(self, host: Host, snapshots: Snapshots, move: Handler) -> None:
        """A request with a token goes to `move`."""
        self._host = host
        self._snapshots = snapshots
        self._move = move
        self._watchers = Windows(WATCHER_REQUESTS)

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
            return as_snapshot(self._snapshots.body(room.state, None, "spec", "", [], gzip), gzip)
        except Rejected as refusal:
            return as_refusal(self._host, refusal)

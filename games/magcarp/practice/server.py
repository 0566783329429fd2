"""A real server on loopback, whose magcarp routes are shown a lockstep run in place of the arena."""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, cast

from aiohttp import web
from msgspec import to_builtins
from msgspec.structs import asdict

import gameserver
from games.magcarp.entities import all_entities
from games.magcarp.game import Magcarp
from games.magcarp.http.answers import as_refusal, token_of
from games.magcarp.http.hub import Hub
from games.magcarp.http.play import Play
from games.magcarp.http.private_rooms import ending
from games.magcarp.orders import Orders
from games.magcarp.practice.lockstep import Lockstep
from games.magcarp.scores import Format, Profile, places, score_of
from games.magcarp.state import State
from games.magcarp.worlds import TICK_SECONDS
from gameserver import Account, Host, LiveRoom, RealtimeGame, Rejected, Standing


def standings(state: State, accounts: Sequence[int | None]) -> list[Standing]:
    scores = [score_of(state, seat) for seat in range(len(state.teams))]
    lines = zip(accounts, state.teams, places(scores), scores, strict=True)
    return [Standing(account, team.name, place, asdict(score), False) for account, team, place, score in lines]


class _Room:
    """Implements `LiveRoom`."""

    code, run, phase, ticking = "PRACTICE", 1, "playing", True

    def __init__(self, lockstep: Lockstep, accounts: list[int | None], player: Account | None) -> None:
        self._lockstep, self._player = lockstep, player
        self.accounts = accounts
        self.state = lockstep.run.state
        self.tick = self.state.tick
        # So the end of the round is as far from the server's `now` as the run has left to go.
        self.started_at = time.time() - self.tick * TICK_SECONDS

    def has_removed(self, account: int) -> bool:
        return False

    def enter(self) -> int:
        if self._player is None or self._player.id not in self.accounts:
            raise Rejected("no_seat", "only the token that practice gave to this bot can play")
        return self.accounts.index(self._player.id)

    def spectator_entities(self) -> dict[str, dict[str, Any]]:
        return {key: to_builtins(entity) for key, entity in all_entities(self.state).items()}

    def wait_for(self, seat: int) -> float:
        return 0

    def submit(self, seat: int, sent: Orders) -> None:
        self._lockstep.inputs[seat] = sent


class PracticeServer:
    """To the routes it is the `Host`: all but `room` is the real one's."""

    def __init__(self, lockstep: Lockstep) -> None:
        self._lockstep = lockstep
        self.accounts: list[int | None] = [None] * len(lockstep.run.state.teams)
        """By seat. A built-in pilot has none."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._host, name)

    async def room(self, request: web.Request, code: str | None = None, player: Account | None = None) -> LiveRoom:
        return _Room(self._lockstep, self.accounts, player)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Gives its URL. It stores nothing."""
        routes = self._routes

        class Practice(Magcarp):
            # It opens no arena of its own.
            standing_options = RealtimeGame.standing_options  # type: ignore[assignment]

            def routes(self, host: Host) -> Iterable[web.RouteDef]:
                return routes(host)

        async with gameserver.Server([Practice], "sqlite://", port=0, no_rate_limits=True) as server:
            yield server.url

    async def register(self, seat: int, form: Format) -> str:
        """Give that seat a team, and return its token."""

        def choose(profile: Profile) -> None:
            profile.format, profile.pace = form, True

        [(account, token)] = await self._host.add_bots({self._lockstep.run.state.teams[seat].name: choose})
        self.accounts[seat] = account.id
        return token

    def _routes(self, host: Host) -> list[web.RouteDef]:
        self._host = host
        shown, world = cast(Host, self), self._lockstep.run.state.world
        moves = Play(shown, limits_teams=False).table()
        in_turn = [web.route(route.method, route.path, partial(self._in_turn, route.handler)) for route in moves]
        return [*in_turn, *Hub(shown, {world.id: world}, world.id).table()]

    async def _in_turn(self, handler: Any, request: web.Request) -> web.StreamResponse:
        seat = await self._seat_of(request)
        if seat is None:
            return await handler(request)
        async with self._lockstep.turn(seat):
            if seat in self._lockstep.playing:
                return await handler(request)
            result = ending(standings(self._lockstep.run.state, self.accounts))
            return as_refusal(self._host, Rejected("match_over"), result)

    async def _seat_of(self, request: web.Request) -> int | None:
        """None for a watcher or a stranger, whom the route itself deals with."""
        try:
            team = await self._host.caller(request, token_of(request))
        except Rejected:
            return None
        return self.accounts.index(team.id) if team.id in self.accounts else None

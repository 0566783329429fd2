"""The operator's routes that make, start and cancel a tournament, and remove an entrant."""

import time
from typing import Annotated, Any

import msgspec
from aiohttp import web

from gameserver.adapters.entrance import plugin_named
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body
from gameserver.runtime.arranger import MAX_WAIT_SECONDS
from gameserver.runtime.core import Core
from gameserver.runtime.tournament_director import TournamentDirector
from gameserver.storage import entrants, tournament_rounds, tournaments
from gameserver.tournaments.records import MAX_SWISS_ROUNDS, Format
from gameserver.transports.moderation_bodies import read_words
from gameserver.transports.operator.guard import guarded
from gameserver.transports.operator.players import AccountChoice
from gameserver.transports.tournament_routes import tournament_in

MAX_NAME = 80


class NewTournament(msgspec.Struct, forbid_unknown_fields=True):
    """`rounds` is only for `swiss`. Players have `wait_seconds` to come to each match."""

    game: str
    name: Annotated[str, msgspec.Meta(max_length=MAX_NAME)]
    format: Format
    options: dict[str, Any] | None = None
    rounds: Annotated[int, msgspec.Meta(ge=1, le=MAX_SWISS_ROUNDS)] | None = None
    wait_seconds: Annotated[float, msgspec.Meta(ge=0, le=MAX_WAIT_SECONDS)] = 60.0


class MadeTournament(msgspec.Struct):
    id: int


class OrganiserRoutes:
    def __init__(self, core: Core, director: TournamentDirector) -> None:
        self._core, self._database = core, core.database
        self._director = director

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/operator/tournaments", guarded(self._make)),
            web.post("/api/operator/tournaments/{id}/start", guarded(self._start)),
            web.post("/api/operator/tournaments/{id}/cancel", guarded(self._cancel)),
            web.post("/api/operator/tournaments/{id}/remove", guarded(self._remove)),
        ]

    async def _make(self, request: web.Request) -> MadeTournament:
        form = await read_body(request, NewTournament)
        plugin, name = plugin_named(self._core.plugins, form.game), read_words("name", form.name)
        if not name:
            raise Rejected("bad_request", cause="`name` is blank")
        if not plugin.game.min_players <= 2 <= plugin.game.max_players:
            raise Rejected("bad_request", cause=f"a tournament's matches have two seats, and {plugin.name} cannot")
        if form.rounds is not None and form.format != "swiss":
            raise Rejected("bad_request", cause=f"`rounds` is for swiss. The entrants decide those of {form.format}")
        options = plugin.read_options(form.options)
        # Options that the game's `room_policy` refuses would otherwise show only after the start.
        self._core.hub.private_policy(plugin, options)
        chosen = name, plugin.name, form.format, options, form.rounds, form.wait_seconds
        return MadeTournament(await self._database.run(tournaments.add, *chosen))

    async def _start(self, request: web.Request) -> None:
        tournament = await self._database.look_up(tournaments.read, tournament_in(request))
        plugin_named(self._core.plugins, tournament.game)
        await self._database.run(tournament_rounds.start, tournament.id, time.time())
        await self._director.follow_up(tournament.id)

    async def _cancel(self, request: web.Request) -> None:
        await self._database.run(tournament_rounds.cancel, tournament_in(request))
        await self._director.follow_up(tournament_in(request))

    async def _remove(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account
        await self._database.run(entrants.remove, tournament_in(request), account)
        await self._director.follow_up(tournament_in(request))

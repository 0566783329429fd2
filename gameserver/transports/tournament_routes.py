"""The routes on which anybody follows tournaments, and players enter them and withdraw."""

import asyncio
import re
from collections import OrderedDict
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from aiohttp import web
from sqlalchemy import Connection

from gameserver.adapters.entrance import plugin_named
from gameserver.game.host import Account
from gameserver.game.requests import read_body, read_query
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.tournament_director import TournamentDirector
from gameserver.storage import entrants, tournaments
from gameserver.storage.entrants import OwnTournament
from gameserver.storage.tournaments import TournamentSummary
from gameserver.tournaments.document import TournamentDocument, document_of
from gameserver.tournaments.records import Phase
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.moderation_bodies import Id
from gameserver.transports.play_bodies import Done

MAX_LISTED = 50
# So many tournaments are kept as they were last shown, so that those who poll one do not each have it worked out.
MAX_REMEMBERED = 16

Shown = TypeVar("Shown", TournamentSummary, OwnTournament, TournamentDocument)


class TournamentsQuery(msgspec.Struct):
    """`before` is the last id of the page before."""

    phase: Phase | None = None
    before: Id | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=MAX_LISTED)] = MAX_LISTED


class Tournaments(msgspec.Struct):
    tournaments: list[TournamentSummary]
    more: bool


class OwnTournaments(msgspec.Struct):
    tournaments: list[OwnTournament]


class TournamentEntry(msgspec.Struct, forbid_unknown_fields=True):
    """Each of your matches begins with that `loadout`."""

    loadout: dict[str, Any] | None = None


def tournament_in(request: web.Request) -> int:
    """The id in the path. No tournament has the one that stands for any other text."""
    typed = request.match_info["id"]
    return int(typed) if re.fullmatch("[0-9]{1,18}", typed) else 0


class TournamentRoutes:
    def __init__(self, cluster: Cluster, director: TournamentDirector) -> None:
        self._cluster = cluster
        self._core, self._database = cluster.core, cluster.core.database
        self._director = director
        self._shown: OrderedDict[int, tuple[int, TournamentDocument]] = OrderedDict()  # With its revision, by id.
        self._reading = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/tournaments", self._list),
            web.get("/api/tournaments/{id}", self._show),
            web.post("/api/tournaments/{id}/join", self._join),
            web.post("/api/tournaments/{id}/withdraw", self._withdraw),
            web.get("/api/me/tournaments", self._list_own),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        query = read_query(request, TournamentsQuery)
        phases = get_args(Phase) if query.phase is None else [query.phase]
        found = await self._database.read(tournaments.read_page, phases, query.before, query.limit + 1)
        listed = [self._with_delay(each) for each in found[: query.limit]]
        return self._charged(request, Tournaments(listed, more=len(found) > query.limit))

    async def _list_own(self, request: web.Request) -> web.Response:
        account = (await self._core.accounts.holder(bearer_of(request))).account
        found = await self._database.read(entrants.read_own, account.id, MAX_LISTED)
        return self._charged(request, OwnTournaments([self._with_delay(each) for each in found]))

    async def _show(self, request: web.Request) -> web.Response:
        self._core.limits.answer_bytes.check(None, address_of(request))
        stored = await self._database.look_up(tournaments.read, tournament_in(request))
        async with self._reading:
            revision, document = self._shown.get(stored.id, (-1, None))
            if document is None or revision < stored.revision:
                revision, document = await self._database.read(_read_document, stored.id)
            self._shown[stored.id] = revision, document
            self._shown.move_to_end(stored.id)
            if len(self._shown) > MAX_REMEMBERED:
                self._shown.popitem(last=False)
        return self._charged(request, self._with_delay(document))

    async def _join(self, request: web.Request) -> web.Response:
        account = await self._changing_account(request)
        has_body = (await request.read()).strip() not in (b"", b"null")
        entry = await read_body(request, TournamentEntry) if has_body else TournamentEntry()
        tournament = await self._database.look_up(tournaments.read, tournament_in(request))
        entrants.check_open(tournament)
        loadout = plugin_named(self._core.plugins, tournament.game).read_loadout(entry.loadout)
        await self._database.run(entrants.enter, tournament.id, account.id, account.name, loadout)
        return answer(Done())

    async def _withdraw(self, request: web.Request) -> web.Response:
        account, tournament = await self._changing_account(request), tournament_in(request)
        await self._database.run(entrants.withdraw, tournament, account.id)
        await self._director.follow_up(tournament)
        return answer(Done())

    async def _changing_account(self, request: web.Request) -> Account:
        account = (await self._core.accounts.holder(bearer_of(request))).account
        self._core.limits.room_changes.spend(account.id, address_of(request))
        self._core.runner.admit()
        return account

    def _with_delay(self, shown: Shown) -> Shown:
        """No node looks after a tournament whose game is not loaded, so that cause is never stored."""
        is_stranded = shown.phase == "playing" and shown.game not in self._cluster.games()
        return msgspec.structs.replace(shown, delay="unknown_game") if is_stranded else shown

    def _charged(self, request: web.Request, value: object) -> web.Response:
        body = msgspec.json.encode(value)
        self._core.limits.answer_bytes.charge(None, address_of(request), len(body))
        return answer(msgspec.Raw(body))


def _read_document(connection: Connection, tournament: int) -> tuple[int, TournamentDocument]:
    whole = tournaments.read_whole(connection, tournament)
    return whole.tournament.revision, document_of(*whole)

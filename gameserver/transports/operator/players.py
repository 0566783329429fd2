"""The operator's routes that find, remove, mute and ban a player."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Annotated

import msgspec
from aiohttp import web
from sqlalchemy.exc import SQLAlchemyError

from gameserver.adapters.notices import Sanction
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.storage import account_search, rooms, sanctions
from gameserver.transports.callers import relayed_for
from gameserver.transports.moderation_bodies import Id, Words, read_words
from gameserver.transports.operator.guard import Work, guarded
from gameserver.transports.operator.nodes import on_every_node
from gameserver.transports.operator.stored import until_stored
from gameserver.transports.relay import Relay

MAX_LISTED = 50
MAX_SANCTION_SECONDS = 10 * 365 * 24 * 3600


class AccountChoice(msgspec.Struct):
    account: Id


class NewSanction(AccountChoice):
    """The player is told the `reason`. Without `seconds` it has no end."""

    reason: Words = ""
    seconds: Annotated[float, msgspec.Meta(gt=0, le=MAX_SANCTION_SECONDS)] | None = None


class NewMute(NewSanction, forbid_unknown_fields=True):
    """The player is told the `reason`. Without `seconds` it has no end. Any other field is refused."""


class AccountsQuery(msgspec.Struct):
    """`find` is an id, an email address, a JWT's `sub` or the start of a name. `under` lists the muted or banned."""

    find: Words = ""
    under: sanctions.Kind | None = None


class FoundAccounts(msgspec.Struct):
    accounts: list[account_search.FoundAccount]
    more: bool


class PlayerRoutes:
    def __init__(self, core: Core, cluster: Cluster, relay: Relay | None) -> None:
        self._core = core
        self._hub, self._runner, self._accounts = core.hub, core.runner, core.accounts
        self._cluster = cluster
        self._relay = relay

    def routes(self) -> list[web.RouteDef]:
        changes: dict[str, Work] = {
            "remove": self._remove,
            "mute": self._mute,
            "unmute": partial(self._lift, "mute"),
            "ban": self._ban,
            "unban": partial(self._lift, "ban"),
        }
        return [
            web.get("/api/operator/accounts", guarded(self._find)),
            *(web.post(f"/api/operator/{name}", guarded(change)) for name, change in changes.items()),
        ]

    async def _find(self, request: web.Request) -> FoundAccounts:
        query, database = read_query(request, AccountsQuery), self._core.database
        text = query.find.strip()
        if "\0" in text:
            raise Rejected("bad_request", cause="`find` has a NUL character")
        if query.under is None:
            found = await database.read(account_search.search, text, MAX_LISTED + 1, time.time())
        elif text:
            raise Rejected("bad_request", cause="give `find` or `under`, not both")
        else:
            found = await database.read(account_search.under_sanction, query.under, MAX_LISTED + 1, time.time())
        return FoundAccounts(found[:MAX_LISTED], len(found) > MAX_LISTED)

    async def _remove(self, request: web.Request) -> None:
        account = (await read_body(request, AccountChoice)).account

        async def remove() -> None:
            now = self._runner.admit()
            codes = {hosted.id: hosted.code for hosted in self._hub.rooms_of(account)}
            if not self._hub.unseat(account, now, "removed"):
                raise Rejected("not_found", "That account has no seat")
            await until_stored(self._core, codes)

        if relayed_for(request) is not None:
            await remove()
            return
        codes = await self._rooms_of(account)
        await asyncio.gather(*map(self._cluster.wake, codes))
        await on_every_node(self._relay, request, remove)
        if codes & await self._rooms_of(account):
            # One node has done its part, and another has not.
            raise Rejected("unavailable")

    async def _mute(self, request: web.Request) -> None:
        await self._accounts.mute(*await _read_sanction(request, NewMute))

    async def _ban(self, request: web.Request) -> None:
        """The node that the operator has called stores the ban. The others only take the account out of their rooms."""
        account, ban = await _read_sanction(request, NewSanction)

        def unseat() -> None:
            # With its token still in the cache, a bot's next request would take a seat again.
            self._accounts.forget(account)
            self._hub.unseat(account, self._runner.admit(), "banned")

        async def unseat_and_store() -> None:
            unseat()
            await self._runner.flush()

        if relayed_for(request) is None:
            self._runner.admit()
            # A room closes the protocol 1 socket of a player whom it puts out, and the player must hear why before
            # that. Only a lone server can do both in one step, so a cluster closes the sockets first.
            await self._accounts.ban(account, ban, then=unseat if self._relay is None else None)
            await self._try_to_wake_rooms_of(account)
        await on_every_node(self._relay, request, unseat_and_store)

    async def _lift(self, kind: sanctions.Kind, request: web.Request) -> None:
        await self._accounts.lift((await read_body(request, AccountChoice)).account, kind)

    async def _try_to_wake_rooms_of(self, account: int) -> None:
        """A room that cannot be woken now learns of the ban when it is next loaded."""
        with suppress(Rejected, SQLAlchemyError):
            await asyncio.gather(*map(self._cluster.wake, await self._rooms_of(account)), return_exceptions=True)

    async def _rooms_of(self, account: int) -> set[str]:
        """The codes of those in which it has a stored seat."""
        return {seat.code for seat in await self._core.database.look_up(rooms.seats_of, account)}


async def _read_sanction(request: web.Request, body: type[NewSanction]) -> tuple[int, Sanction]:
    form, now = await read_body(request, body), time.time()
    until = None if form.seconds is None else now + form.seconds
    return form.account, Sanction(read_words("reason", form.reason), now, until)

"""The `Host` that a game's own HTTP routes are given."""

import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from aiohttp import web

from gameserver.adapters.live_room import RouteRoom
from gameserver.game.host import Account, LiveRoom, Run, Standing
from gameserver.game.plugin import Plugin
from gameserver.game.profiles import BadProfile
from gameserver.hub.codes import is_code, read_code
from gameserver.runtime.core import Core
from gameserver.storage import private_results, profiles, results, runs, sanctions
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.operator.guard import as_operator
from gameserver.transports.operator.stored import until_stored
from gameserver.transports.paths import server_url

MEMBERS_AT_ONCE = 500

T = TypeVar("T")


class GameHost:
    def __init__(self, plugin: Plugin, core: Core) -> None:
        self._plugin = plugin
        self._core = core
        self._database, self._accounts = core.database, core.accounts

    async def sign_up(self, request: web.Request, name: str, email: str, password: str) -> Account:
        return await self._accounts.sign_up(address_of(request), name, email, password)

    async def log_in(self, request: web.Request, email: str, password: str) -> str:
        return await self._accounts.log_in(address_of(request), email, password)

    async def log_out(self, request: web.Request) -> None:
        await self._accounts.log_out(bearer_of(request))

    async def add_bot(self, request: web.Request, name: str, profile: Callable[[Any], None]) -> tuple[Account, str]:
        return await self._accounts.add_bot(address_of(request), name, self._plugin, profile)

    async def as_operator(self, request: web.Request, work: Callable[[web.Request], Awaitable[T]]) -> T:
        # A node relays a game's request before any handler has seen it.
        return await as_operator(request, work, is_logged=False)

    async def add_bots(self, bots: Mapping[str, Callable[[Any], None]]) -> list[tuple[Account, str]]:
        return await self._accounts.add_bots(self._plugin, bots)

    async def replace_token(self, account: int) -> tuple[Account, str]:
        return await self._accounts.replace_token(account)

    async def caller(self, request: web.Request, token: str | None = None) -> Account:
        return (await self._accounts.holder(bearer_of(request) if token is None else token)).account

    def address(self, request: web.Request) -> str:
        return address_of(request)

    def url(self, request: web.Request) -> str:
        return server_url(request)

    async def find(self, name: str) -> Account | None:
        return await self._accounts.find(name)

    async def profile(self, account: Account) -> Any:
        return self._plugin.profiles.view((await self._accounts.profiles_of(account)).get(self._plugin.name))

    async def edit(
        self,
        request: web.Request,
        *,
        token: str | None = None,
        name: str | None = None,
        password: str | None = None,
        profile: Callable[[Any], None] | None = None,
    ) -> None:
        change = None if profile is None else (self._plugin, profile)
        await self._accounts.edit(
            address_of(request), bearer_of(request) if token is None else token, name, password, change
        )

    async def remove(self, request: web.Request) -> None:
        await self._accounts.remove(bearer_of(request))

    async def members(self) -> list[tuple[Account, Any]]:
        plugin = self._plugin
        members: list[tuple[Account, Any]] = []
        last_id = 0
        # Each page is a read of its own, so that it ends within the time limit and others get their turn in between.
        while page := await self._database.read(profiles.read_members, plugin.name, last_id, MEMBERS_AT_ONCE):
            last_id = page[-1][0].id
            banned = await self.banned(account.id for account, _ in page)
            for account, stored in page:
                if account.id not in banned:
                    with suppress(BadProfile):
                        members.append((account, plugin.profiles.view(stored)))
        return members

    async def banned(self, accounts: Iterable[int]) -> set[int]:
        ids = list(accounts)
        banned: set[int] = set()
        for start in range(0, len(ids), MEMBERS_AT_ONCE):
            page = ids[start : start + MEMBERS_AT_ONCE]
            banned |= await self._database.read(sanctions.banned_among, page, time.time())
        return banned

    async def room(self, request: web.Request, code: str | None = None, player: Account | None = None) -> LiveRoom:
        core, plugin, address = self._core, self._plugin, address_of(request)
        profile = None if player is None else (await self._accounts.profiles_of(player)).get(plugin.name)
        if code is not None:
            code, account = read_code(code), None if player is None else player.id
            expected = account is not None and core.hub.expects(code, account)
            if player is not None and not core.hub.holds(code):
                # To ask again after the room has closed is no guess either.
                expected = bool(await self.result(code, player))
            core.charges.count_guess(account, address, exists=core.hub.holds(code), expected=expected)
        return RouteRoom(core.hub, core.runner, plugin, code, caller=player, address=address, profile=profile)

    async def save_schedule(self) -> None:
        # The notes have changed already, so they go in the batch even while the database is away.
        hosted = self._core.hub.save_schedule(self._plugin.name, self._core.runner.now())
        await until_stored(self._core, {hosted.id: hosted.code})

    async def runs(
        self, *, options: Any = None, before: int | None = None, limit: int = 50, offset: int = 0
    ) -> tuple[int, list[Run]]:
        stored = None if options is None else msgspec.json.encode(options, order="deterministic")
        return await self._database.read(runs.read_page, self._plugin, stored, before, limit, offset)

    async def standings(self, run: int) -> list[Standing]:
        return await self._database.read(results.read_standings, self._plugin.name, run)

    async def result(self, code: str, player: Account) -> list[Standing]:
        if not is_code(code := read_code(code)):
            return []
        # A match that has just ended may not be stored yet.
        self._core.runner.admit()
        await self._core.runner.flush()
        return await self._database.read(private_results.read, self._plugin.name, code, player.id)

    def text(self, code: str, /, **fields: object) -> str:
        return self._plugin.texts.render(code, fields)

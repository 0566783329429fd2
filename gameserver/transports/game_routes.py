"""Serves each game's own HTTP routes, and gives them their `Host`."""

from collections.abc import Callable
from typing import Any

from aiohttp import web

from gameserver.game.host import Account
from gameserver.game.plugin import Plugin, PluginError
from gameserver.runtime.accounts import Accounts
from gameserver.transports.callers import address_of, bearer_of


def mount(app: web.Application, plugin: Plugin, accounts: Accounts) -> list[web.AbstractRoute]:
    """Add all of a game's routes, or raise and add none."""
    definitions = list(plugin.game.routes(GameHost(plugin, accounts)))
    taken = {_place(route) for route in app.router.routes()}
    for method, path in map(_place, web.UrlDispatcher().add_routes(definitions)):
        if any(path == other and (method == verb or "*" in (method, verb)) for verb, other in taken):
            raise PluginError(f"the route {method} {path} is already served")
    return app.add_routes(definitions)


def _place(route: web.AbstractRoute) -> tuple[str, str]:
    assert route.resource is not None
    return route.method, route.resource.canonical


class GameHost:
    def __init__(self, plugin: Plugin, accounts: Accounts) -> None:
        self._plugin = plugin
        self._accounts = accounts

    async def sign_up(self, request: web.Request, name: str, email: str, password: str) -> Account:
        return await self._accounts.sign_up(address_of(request), name, email, password)

    async def log_in(self, request: web.Request, email: str, password: str) -> str:
        return await self._accounts.log_in(address_of(request), email, password)

    async def log_out(self, request: web.Request) -> None:
        await self._accounts.log_out(bearer_of(request))

    async def caller(self, request: web.Request) -> Account:
        return await self._accounts.holder(bearer_of(request))

    async def find(self, name: str) -> Account | None:
        return await self._accounts.find(name)

    async def profile(self, account: Account) -> Any:
        return await self._accounts.profile(account, self._plugin)

    async def edit(
        self,
        request: web.Request,
        *,
        name: str | None = None,
        password: str | None = None,
        profile: Callable[[Any], None] | None = None,
    ) -> None:
        change = None if profile is None else (self._plugin, profile)
        await self._accounts.edit(address_of(request), bearer_of(request), name, password, change)

    async def remove(self, request: web.Request) -> None:
        await self._accounts.remove(bearer_of(request))

    def text(self, code: str, /, **fields: object) -> str:
        return self._plugin.texts.render(code, fields)

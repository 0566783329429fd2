"""The core's HTTP routes: health, the list of games, guests and accounts."""

from typing import TypeVar

import msgspec
from aiohttp import web

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.runner import Runner
from gameserver.transports.callers import address_of, bearer_of

T = TypeVar("T")


class Guest(msgspec.Struct):
    name: str


class Login(msgspec.Struct):
    email: str
    password: str


class SignUp(Login):
    name: str


class Api:
    def __init__(self, accounts: Accounts, runner: Runner) -> None:
        self._accounts = accounts
        self._runner = runner

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._health),
            web.get("/api/games", self._games),
            web.post("/api/guests", self._add_guest),
            web.post("/api/accounts", self._sign_up),
            web.post("/api/login", self._log_in),
            web.post("/api/logout", self._log_out),
            web.get("/api/me", self._me),
        ]

    async def _health(self, request: web.Request) -> web.Response:
        stalled, late = self._runner.stalled, self._runner.hub.rooms.late_ticks
        return _answer({"status": "stalled" if stalled else "ok", "late_ticks": late}, 503 if stalled else 200)

    async def _games(self, request: web.Request) -> web.Response:
        return _answer({"games": [_describe(plugin) for plugin in self._runner.hub.plugins.values()]})

    async def _add_guest(self, request: web.Request) -> web.Response:
        token, name = await self._accounts.add_guest(address_of(request), (await _read(request, Guest)).name)
        return _answer({"token": token, "name": name})

    async def _sign_up(self, request: web.Request) -> web.Response:
        form = await _read(request, SignUp)
        account = await self._accounts.sign_up(address_of(request), form.name, form.email, form.password)
        return _answer({"name": account.name, "email": account.email})

    async def _log_in(self, request: web.Request) -> web.Response:
        form = await _read(request, Login)
        token = await self._accounts.log_in(address_of(request), form.email, form.password)
        return _answer({"token": token, "name": (await self._accounts.holder(token)).account.name})

    async def _log_out(self, request: web.Request) -> web.Response:
        await self._accounts.log_out(bearer_of(request))
        return _answer({})

    async def _me(self, request: web.Request) -> web.Response:
        account = (await self._accounts.holder(bearer_of(request))).account
        return _answer({"name": account.name, "email": account.email})


def _describe(plugin: Plugin) -> dict[str, object]:
    game = plugin.game
    seats = {"min_players": game.min_players, "max_players": game.max_players}
    return {
        "name": plugin.name,
        "kind": "realtime" if plugin.realtime else "turns",
        **seats,
        "actions": list(plugin.readers),
    }


async def _read(request: web.Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Rejected("bad_request", cause=error) from None


def _answer(value: object, status: int = 200) -> web.Response:
    headers = {"Cache-Control": "no-store"}
    return web.Response(
        body=msgspec.json.encode(value), status=status, content_type="application/json", headers=headers
    )

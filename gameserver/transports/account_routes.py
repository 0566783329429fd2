"""The routes by which a player gets an account, signs in, and changes or deletes it."""

from aiohttp import web

from gameserver.game.requests import read_body
from gameserver.runtime.accounts import Accounts
from gameserver.transports.api_bodies import (
    Deletion,
    Guest,
    Login,
    NewName,
    NewPassword,
    OwnAccount,
    SignedIn,
    SignUp,
)
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.play_bodies import Done


class AccountRoutes:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/guests", self._add_guest),
            web.post("/api/accounts", self._sign_up),
            web.post("/api/login", self._log_in),
            web.post("/api/logout", self._log_out),
            web.get("/api/me", self._me),
            web.post("/api/me/upgrade", self._upgrade),
            web.post("/api/me/name", self._rename),
            web.post("/api/me/password", self._change_password),
            web.post("/api/me/delete", self._delete),
        ]

    async def _add_guest(self, request: web.Request) -> web.Response:
        token, name = await self._accounts.add_guest(address_of(request), (await read_body(request, Guest)).name)
        return answer(SignedIn(token, name))

    async def _sign_up(self, request: web.Request) -> web.Response:
        form = await read_body(request, SignUp)
        account = await self._accounts.sign_up(address_of(request), form.name, form.email, form.password)
        return answer(OwnAccount(account.name, account.email))

    async def _log_in(self, request: web.Request) -> web.Response:
        form = await read_body(request, Login)
        token = await self._accounts.log_in(address_of(request), form.email, form.password)
        return answer(SignedIn(token, (await self._accounts.holder(token)).account.name))

    async def _log_out(self, request: web.Request) -> web.Response:
        await self._accounts.log_out(bearer_of(request))
        return answer(Done())

    async def _me(self, request: web.Request) -> web.Response:
        account = (await self._accounts.holder(bearer_of(request))).account
        return answer(OwnAccount(account.name, account.email, await self._accounts.issuer_of(account)))

    async def _upgrade(self, request: web.Request) -> web.Response:
        token, form = await self._token_of(request), await read_body(request, SignUp)
        account = await self._accounts.upgrade(address_of(request), token, form.name, form.email, form.password)
        return answer(OwnAccount(account.name, account.email))

    async def _rename(self, request: web.Request) -> web.Response:
        token, form = await self._token_of(request), await read_body(request, NewName)
        await self._accounts.edit(address_of(request), token, form.name, password=None, profile=None)
        return await self._me(request)

    async def _change_password(self, request: web.Request) -> web.Response:
        token, form = await self._token_of(request), await read_body(request, NewPassword)
        await self._accounts.confirm_password(address_of(request), token, form.password)
        await self._accounts.edit(address_of(request), token, name=None, password=form.new_password, profile=None)
        return answer(Done())

    async def _delete(self, request: web.Request) -> web.Response:
        token, form = await self._token_of(request), await read_body(request, Deletion)
        await self._accounts.confirm_password(address_of(request), token, form.password)
        await self._accounts.remove(token)
        return answer(Done())

    async def _token_of(self, request: web.Request) -> str:
        """A caller who is not signed in is told so, whatever else is wrong with the request."""
        token = bearer_of(request)
        await self._accounts.holder(token)
        return token

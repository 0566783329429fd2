"""The `/data` routes that Gatovid's clients call: accounts, statistics and the shop."""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar
from urllib.parse import parse_qsl

import msgspec
from aiohttp import web

from games.gatovid.profile import Item, ItemType, Profile
from gameserver import Host, Rejected

_NAME = re.compile(r"[A-Za-z0-9_]{4,12}")
_PASSWORD_LENGTHS = range(6, 31)

T = TypeVar("T")
Answer = dict[str, object]


class Login(msgspec.Struct):
    email: str
    password: str


class SignUp(Login):
    name: str


class Lookup(msgspec.Struct):
    name: str


class Changes(msgspec.Struct):
    name: str | None = None
    password: str | None = None
    picture: int | None = None
    board: int | None = None


class Order(msgspec.Struct):
    id: int
    type: ItemType


class DataRoutes:
    def __init__(self, host: Host) -> None:
        self._host = host

    def table(self) -> list[web.RouteDef]:
        accounts = self.signup, self.login, self.logout, self.remove_user, self.modify_user
        answers = *accounts, self.user_data, self.user_stats, self.shop_buy
        return [web.route(verb, f"/data/{a.__name__}", _as_json(a)) for a in answers for verb in ("GET", "POST")]

    async def signup(self, request: web.Request) -> Answer:
        form = await _read(request, SignUp)
        _check(form.name, form.password)
        account = await self._host.sign_up(request, form.name, form.email, form.password)
        return {"user": {"email": account.email, "name": account.name}}

    async def login(self, request: web.Request) -> Answer:
        form = await _read(request, Login)
        return {"access_token": await self._host.log_in(request, form.email, form.password)}

    async def logout(self, request: web.Request) -> Answer:
        await self._host.log_out(request)
        return {"message": self._host.text("logged_out")}

    async def remove_user(self, request: web.Request) -> Answer:
        await self._host.remove(request)
        return {"message": self._host.text("account_removed")}

    async def modify_user(self, request: web.Request) -> Answer:
        await self._host.caller(request)  # a bad token is a 401, whatever the fields
        form = await _read(request, Changes)
        if form == Changes():
            raise Rejected("nothing_to_change")
        _check(form.name, form.password)
        await self._host.edit(
            request, name=form.name, password=form.password, profile=lambda own: own.use(form.picture, form.board)
        )
        return {"message": self._host.text("account_changed")}

    async def user_data(self, request: web.Request) -> Answer:
        account = await self._host.caller(request)
        own: Profile = await self._host.profile(account)
        looks = {"picture": own.picture, "board": own.board, "purchases": own.purchases}
        return {"email": account.email, "name": account.name, "coins": own.coins, **looks}

    async def user_stats(self, request: web.Request) -> Answer:
        if (account := await self._host.find((await _read(request, Lookup)).name)) is None:
            raise Rejected("unknown_user")
        own: Profile = await self._host.profile(account)
        losses = own.games - own.wins
        return {"games": own.games, "wins": own.wins, "losses": losses, "playtime_mins": own.playtime_mins}

    async def shop_buy(self, request: web.Request) -> Answer:
        await self._host.caller(request)
        order = await _read(request, Order)
        await self._host.edit(request, profile=lambda own: own.buy(Item(order.id, order.type)))
        return {"message": self._host.text("item_bought")}


def _as_json(answer: Callable[[web.Request], Awaitable[Answer]]) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def handler(request: web.Request) -> web.Response:
        body = msgspec.json.encode(await answer(request))
        return web.Response(body=body, content_type="application/json", charset="utf-8")

    return handler


async def _read(request: web.Request, kind: type[T]) -> T:
    if "password" in request.query:  # addresses end up in logs and browser histories
        raise Rejected("password_in_query")
    fields = dict(request.query)
    try:
        if request.content_type == "application/x-www-form-urlencoded":
            fields.update(parse_qsl((await request.read()).decode(), keep_blank_values=True, errors="strict"))
        return msgspec.convert(fields, kind, strict=False)
    except (UnicodeDecodeError, msgspec.ValidationError) as error:
        raise Rejected("bad_form", cause=error) from None


def _check(name: str | None, password: str | None) -> None:
    if name is not None and not _NAME.fullmatch(name):
        raise Rejected("bad_user_name")
    if password is not None and len(password) not in _PASSWORD_LENGTHS:
        raise Rejected("bad_password", least=_PASSWORD_LENGTHS[0], most=_PASSWORD_LENGTHS[-1])

"""The routes for the users of the operator's own service, and for pages that ask which ways in there are."""

import msgspec
from aiohttp import web

from gameserver.game.requests import read_body
from gameserver.runtime.core import Core
from gameserver.runtime.jwt_verifier import JwtVerifier
from gameserver.runtime.settings import Settings
from gameserver.transports.api_bodies import SignedIn
from gameserver.transports.bodies import answer
from gameserver.transports.callers import bearer_of


class JwtLogin(msgspec.Struct):
    token: str


class WaysIn(msgspec.Struct):
    """`url` is where a player gets a JWT."""

    guests: bool
    sign_up: bool
    jwt: bool
    url: str | None


class SignInRoutes:
    def __init__(self, core: Core, verifier: JwtVerifier, settings: Settings) -> None:
        self._core = core
        self._verifier = verifier
        takes_jwt = settings.jwt_issuer is not None
        self._ways_in = WaysIn(not settings.no_guests, not settings.no_sign_up, takes_jwt, settings.sign_in_url)

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/api/login/jwt", self._log_in), web.get("/api/sign-in", self._describe)]

    async def _log_in(self, request: web.Request) -> web.Response:
        identity = await self._verifier.verify((await read_body(request, JwtLogin)).token)
        self._core.limits.jwt_logins.spend(identity.subject)
        return answer(SignedIn(*await self._core.accounts.log_in_as(identity, bearer_of(request))))

    async def _describe(self, request: web.Request) -> web.Response:
        return answer(self._ways_in)

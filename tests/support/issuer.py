"""The operator's own service: it signs JWTs, and publishes its keys on loopback."""

import asyncio
import time
from contextlib import asynccontextmanager

import jwt
from aiohttp import web
from aiohttp.test_utils import TestServer

SECRET = "a-secret-that-is-long-enough-for-hs256"
NAMES = {"jwt_issuer": "https://site.test", "jwt_audience": "games"}
WITH_SECRET = NAMES | {"jwt_secret": SECRET}


def signed(sub="user-1", key=SECRET, algorithm="HS256", kid=None, **claims):
    """A claim that is None is left out."""
    usual = {"iss": NAMES["jwt_issuer"], "aud": "games", "sub": sub, "name": "Ana", "exp": time.time() + 600}
    given = {name: value for name, value in (usual | claims).items() if value is not None}
    return jwt.encode(given, key, algorithm, headers=kid and {"kid": kid})


def public_jwk(key, algorithm, kid):
    return jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True) | {"kid": kid}


class KeyServer:
    def __init__(self):
        self.body, self.status, self.fetches = {"keys": []}, 200, 0
        self.answering = asyncio.Event()
        self.answering.set()

    async def answer(self, request):
        self.fetches += 1
        await self.answering.wait()
        return web.json_response(self.body, status=self.status)


@asynccontextmanager
async def key_server(*keys):
    server, app = KeyServer(), web.Application()
    server.body["keys"] += keys
    app.router.add_get("/keys", server.answer)
    async with TestServer(app) as listening:
        server.url = str(listening.make_url("/keys?key=hush"))
        try:
            yield server
        finally:
            server.answering.set()

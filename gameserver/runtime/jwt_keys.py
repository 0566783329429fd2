"""The keys that check a JWT's signature: one shared secret, or those that a key server publishes."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import aiohttp
import jwt
import msgspec

from gameserver.game.refusals import Rejected

FETCH_SECONDS = 5
MAX_KEY_SET_BYTES = 256 * 1024
# A key that the key server has withdrawn is dropped within this time.
REFRESH_SECONDS = 300
# However many unknown keys are asked for, fetches are this far apart.
SECONDS_BETWEEN_FETCHES = 1
# While the key server is away, its last keys are good for this long.
KEEP_SECONDS = 24 * 3600
MAX_WAITING = 1000

# RFC 7518, section 3.2: a secret must be as long as the hash.
SECRET_BYTES = {"HS256": 32, "HS384": 48, "HS512": 64}
_RSA_ALGORITHMS = "RS256", "RS384", "RS512", "PS256", "PS384", "PS512"
PUBLIC_KEY_ALGORITHMS = (*_RSA_ALGORITHMS, "ES256", "ES256K", "ES384", "ES512", "EdDSA")

log = logging.getLogger(__name__)


class Key(NamedTuple):
    id: str | None
    algorithms: Sequence[str]
    material: Any


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


class _BadAnswer(Exception):
    """The key server has answered, but with no key set."""


def secret_key(secret: str) -> Key:
    material = secret.encode(errors="surrogateescape")
    return Key(None, [name for name, size in SECRET_BYTES.items() if len(material) >= size], material)


class KeyServer:
    """It fetches in the background, so a sign-in waits only if it needs a key that we do not have."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._keys: list[Key] = []
        self._fetched_at = -math.inf
        self._wanted = asyncio.Event()
        self._waiting: set[asyncio.Future[bool]] = set()
        self.trouble: str | None = None
        """Why the latest fetch gave no keys, if it gave none."""

    @property
    def keys(self) -> list[Key]:
        return self._keys if time.monotonic() - self._fetched_at < KEEP_SECONDS else []

    async def refresh(self) -> None:
        """Wait for a fetch that begins after this call. Raises `Rejected` if the key server does not answer."""
        if len(self._waiting) >= MAX_WAITING:
            raise Rejected("unavailable")
        fetched: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.add(fetched)
        self._wanted.set()
        try:
            with suppress(TimeoutError):
                if await asyncio.wait_for(fetched, FETCH_SECONDS + SECONDS_BETWEEN_FETCHES):
                    return
            raise Rejected("unavailable")
        finally:
            self._waiting.discard(fetched)

    async def run(self) -> None:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(FETCH_SECONDS)) as http:
            while True:
                self._wanted.clear()
                waiting = list(self._waiting)
                has_succeeded = await self._update(http)
                for fetched in waiting:
                    if not fetched.done():
                        fetched.set_result(has_succeeded)
                await asyncio.sleep(SECONDS_BETWEEN_FETCHES)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), REFRESH_SECONDS)

    async def _update(self, http: aiohttp.ClientSession) -> bool:
        trouble = None
        try:
            self._keys, self._fetched_at = await self._fetch(http), time.monotonic()
        except TimeoutError:
            trouble = f"it did not answer within {FETCH_SECONDS} s"
        except (aiohttp.ClientConnectorError, _BadAnswer) as error:
            trouble = str(error)
        except Exception as error:
            # No failure may end the fetching. Some of the library's errors quote the URL, which may hold a secret.
            trouble = type(error).__name__
        if trouble is None and not self._keys:
            # The set is believed all the same, so that withdrawing the last key works.
            self._note("it has no public key for signatures")
        else:
            self._note(trouble)
        return trouble is None

    def _note(self, trouble: str | None) -> None:
        if trouble is not None and trouble != self.trouble:
            log.warning("--jwt-jwks-url gives no keys: %s", trouble)
        self.trouble = trouble

    async def _fetch(self, http: aiohttp.ClientSession) -> list[Key]:
        # A redirect could lead from https to http.
        async with http.get(self._url, allow_redirects=False) as reply:
            if reply.status != 200:
                raise _BadAnswer(f"it answers with status {reply.status}")
            body = bytearray()
            async for chunk in reply.content.iter_any():
                body += chunk
                if len(body) > MAX_KEY_SET_BYTES:
                    raise _BadAnswer(f"its answer is over {MAX_KEY_SET_BYTES} bytes")
        try:
            published = msgspec.json.decode(body, type=_KeySet).keys
        except msgspec.DecodeError as error:
            raise _BadAnswer(f"its answer is not a JSON Web Key Set: {error}") from None
        return [key for key in map(_read_key, published) if key is not None]


def _read_key(published: dict[str, Any]) -> Key | None:
    """None for a key that is not for us. RFC 7517 has those passed over, so that they spoil no other."""
    try:
        key = jwt.PyJWK(published)
    except Exception:
        # The library raises errors of many kinds for a key that it cannot use, and not only its own.
        return None
    # With its private part, or as a shared secret, a published key would let anybody sign.
    if key.public_key_use not in (None, "sig") or key.algorithm_name not in PUBLIC_KEY_ALGORITHMS or "d" in published:
        return None
    is_any_rsa = key.key_type == "RSA" and "alg" not in published
    return Key(key.key_id, _RSA_ALGORITHMS if is_any_rsa else [key.algorithm_name], key.key)

"""Says whose a JWT is, if the operator's own service has signed it for us."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import jwt
from yarl import URL

from gameserver.game.refusals import Rejected
from gameserver.runtime.jwt_keys import PUBLIC_KEY_ALGORITHMS, SECRET_BYTES, Key, KeyServer, secret_key
from gameserver.runtime.settings import Settings, StartError
from gameserver.storage.identities import Identity

MAX_JWT_CHARACTERS = 16 * 1024
# OpenID Connect has the same limit.
MAX_SUBJECT_CHARACTERS = 255
# The issuer's clock may be this far ahead of ours. An expiry gets no such allowance.
CLOCK_SKEW_SECONDS = 60

_CAUSES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "its `nbf` or `iat` is in the future",
    jwt.InvalidIssuerError: "its `iss` is not this server's --jwt-issuer",
    jwt.InvalidAudienceError: "its `aud` is not this server's --jwt-audience",
}


class JwtVerifier:
    def __init__(self, settings: Settings) -> None:
        """Raises `StartError`."""
        _check(settings)
        self._issuer, self._audience = settings.jwt_issuer, settings.jwt_audience
        self._secret = None if settings.jwt_secret is None else secret_key(settings.jwt_secret)
        self.key_server = None if settings.jwt_jwks_url is None else KeyServer(settings.jwt_jwks_url)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [] if self.key_server is None else [asyncio.create_task(self.key_server.run())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def verify(self, token: str) -> Identity:
        """Raises `Rejected`."""
        if self._issuer is None:
            raise Rejected("jwt_off")
        if len(token) > MAX_JWT_CHARACTERS or not token.isascii():
            raise _refusal(f"it must be ASCII text of at most {MAX_JWT_CHARACTERS} characters")
        try:
            claims = await self._read_claims(token.strip())
        except jwt.PyJWTError as error:
            raise _refusal(_CAUSES.get(type(error), str(error))) from None
        except (TypeError, ValueError, OverflowError, RecursionError):
            raise _refusal("its header or a claim has the wrong form") from None
        subject, name = claims["sub"], claims.get("name")
        if not 0 < len(subject) <= MAX_SUBJECT_CHARACTERS or not subject.isprintable():
            raise _refusal(f"its `sub` must have 1 to {MAX_SUBJECT_CHARACTERS} printable characters")
        return Identity(self._issuer, subject, name if isinstance(name, str) else "")

    async def _read_claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        allowed = PUBLIC_KEY_ALGORITHMS if self._secret is None else self._secret.algorithms
        if header.get("alg") not in allowed:
            raise _refusal(f"its algorithm must be one of {', '.join(allowed)}")
        claims = self._decode(token, self._keys_for(header))
        if claims is None and self.key_server is not None:
            # The issuer may have a new key, even under an old id.
            is_key_known = bool(self._keys_for(header))
            try:
                await self.key_server.refresh()
            except Rejected:
                if not is_key_known:
                    raise
            claims = self._decode(token, self._keys_for(header))
        if claims is None:
            raise _refusal("its signature is wrong")
        if float(claims["exp"]) <= time.time():
            raise jwt.ExpiredSignatureError
        return claims

    def _keys_for(self, header: dict[str, Any]) -> list[Key]:
        if self.key_server is None:
            return [] if self._secret is None else [self._secret]
        named = header.get("kid")
        return [key for key in self.key_server.keys if header["alg"] in key.algorithms and named in (None, key.id)]

    def _decode(self, token: str, keys: Iterable[Key]) -> dict[str, Any] | None:
        """None if none of the keys has signed it."""
        for key in keys:
            with suppress(jwt.InvalidSignatureError):
                return jwt.decode(
                    token,
                    key.material,
                    key.algorithms,
                    {"require": ["iss", "aud", "exp", "sub"]},
                    issuer=self._issuer,
                    audience=self._audience,
                    leeway=CLOCK_SKEW_SECONDS,
                )
        return None


def _refusal(cause: str) -> Rejected:
    return Rejected("bad_jwt", cause=cause)


def _check(settings: Settings) -> None:
    """No message quotes a value, since any may be a secret in the wrong place."""
    secret, key_url = settings.jwt_secret, settings.jwt_jwks_url
    if secret is not None and key_url is not None:
        raise StartError("Give either --jwt-secret or --jwt-jwks-url, not both")
    given = {
        "--jwt-issuer": settings.jwt_issuer,
        "--jwt-audience": settings.jwt_audience,
        "--jwt-secret or --jwt-jwks-url": secret or key_url,
    }
    missing = [flag for flag, value in given.items() if not value]
    if missing and any(value is not None for value in (*given.values(), secret, key_url)):
        raise StartError(f"Signing in with a JWT also needs {', and '.join(missing)}")
    if secret is not None:
        _check_secret(secret_key(secret))
    if key_url is not None and not is_web_url(key_url):
        raise StartError("--jwt-jwks-url must be a URL, such as https://example.com/.well-known/jwks.json")
    if settings.sign_in_url is not None and not is_web_url(settings.sign_in_url):
        raise StartError("--sign-in-url must be a URL, such as https://example.com/sign-in")
    if settings.sign_in_url is not None and missing:
        raise StartError("--sign-in-url needs the --jwt- settings, since players come back from there with a JWT")


def _check_secret(key: Key) -> None:
    if not key.algorithms:
        shortest = min(SECRET_BYTES.values())
        raise StartError(f"--jwt-secret needs at least {shortest} bytes. Make one with: openssl rand -hex 32")
    try:
        jwt.get_algorithm_by_name("HS256").prepare_key(key.material)
    except jwt.InvalidKeyError:
        raise StartError("--jwt-secret is a public key or a certificate. For those, use --jwt-jwks-url") from None


def is_web_url(text: str) -> bool:
    try:
        url = URL(text)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.host)

"""Reads the `auth` object of a Socket.IO handshake. Any value may be a string, since Java's client sends no other."""

from typing import NamedTuple

from gameserver.game.refusals import Rejected

_BOOLEANS = {"true": True, "false": False}


class Auth(NamedTuple):
    token: str | None
    returns: bool
    actions: bool


def protocol_of(auth: object) -> int:
    return 2 if isinstance(auth, dict) and auth.get("protocol") in (2, "2") else 1


def read_auth(auth: object) -> Auth:
    """Raises `Rejected` for a wrong value in protocol 2. Protocol 1 ignores one, as its clients may expect."""
    fields = auth if isinstance(auth, dict) else {}
    token = fields.get("token")
    is_strict = protocol_of(auth) == 2

    def read_boolean(name: str, default: bool) -> bool:
        value = fields.get(name)
        if isinstance(value, str):
            # C# writes its booleans as "True" and "False".
            value = _BOOLEANS.get(value.lower(), value)
        if isinstance(value, bool):
            return value
        if value is not None and is_strict:
            raise Rejected("bad_argument", event="connect", cause=f"`auth.{name}` must be true or false")
        return default

    return Auth(
        token=token if isinstance(token, str) else None,
        returns=read_boolean("returns", default=False),
        actions=read_boolean("actions", default=True),
    )

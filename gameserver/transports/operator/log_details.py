"""What the operator's log keeps of a request: enough to tell what was asked, and no secret."""

import re
from itertools import islice
from typing import Any

import msgspec

HIDDEN = "(hidden)"
CUT = "…"
MAX_CHARACTERS = 500
MAX_ITEMS = 32
MAX_DEPTH = 3

# A URL may have credentials in it. Profiles and loadouts hold whatever their game puts there.
_SECRET_FIELD = re.compile("token|secret|password|key|authorization|credential|jwt|url|profile|loadout", re.IGNORECASE)


def describe_action(method: str, path: str, operator_token: str) -> str:
    # The path is percent-encoded, but a client may have sent any bytes in it.
    return _text(f"{method} {path}".encode("ascii", "backslashreplace").decode(), operator_token)


def describe_body(body: bytes, operator_token: str) -> dict[str, Any]:
    """Nothing is kept of a body that is no JSON object, since there is no telling which part of it is secret."""
    try:
        fields = msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return {}
    return _fields(fields, operator_token, 1)


def _fields(fields: dict[str, Any], token: str, depth: int) -> dict[str, Any]:
    return {
        _text(name, token): HIDDEN if _SECRET_FIELD.search(name) else _value(value, token, depth)
        for name, value in islice(fields.items(), MAX_ITEMS)
    }


def _value(value: object, token: str, depth: int) -> object:
    if isinstance(value, str):
        return _text(value, token)
    if isinstance(value, dict):
        return CUT if depth >= MAX_DEPTH else _fields(value, token, depth + 1)
    if isinstance(value, list):
        return CUT if depth >= MAX_DEPTH else [_value(item, token, depth + 1) for item in value[:MAX_ITEMS]]
    return value


def _text(text: str, token: str) -> str:
    shown = text.replace(token, HIDDEN)
    return shown if len(shown) <= MAX_CHARACTERS else shown[:MAX_CHARACTERS] + CUT

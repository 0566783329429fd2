"""Makes tokens, and says what counts as a token, a name and an email address."""

import hashlib
import re
import secrets
import unicodedata

from gameserver.game.refusals import Rejected

MAX_NAME = 48
MAX_EMAIL = 254
_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+")


def new_token() -> str:
    return secrets.token_urlsafe(32)


def digest_of(token: str) -> bytes:
    """What is stored for a token. Its 256 random bits cannot be guessed, so a quick hash is enough."""
    if not token or not token.isascii():
        raise Rejected("unauthorized")
    return hashlib.sha256(token.encode()).digest()


def read_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", typed.strip())
    # The server's own chat lines are signed with a name in brackets.
    poses_as_server = name.startswith("[") and name.endswith("]")
    if not 1 <= len(name) <= MAX_NAME or not name.isprintable() or poses_as_server:
        raise Rejected("bad_name", limit=MAX_NAME)
    return name


def is_email(text: str) -> bool:
    return len(text) <= MAX_EMAIL and text.isprintable() and _EMAIL.fullmatch(text) is not None

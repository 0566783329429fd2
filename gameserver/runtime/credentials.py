"""Makes tokens, and says what counts as a token and an email address."""

import hashlib
import re
import secrets
import string

from gameserver.game.refusals import Rejected

MAX_EMAIL = 254
_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+")


def new_token() -> str:
    """It begins with a letter, since a spreadsheet takes a leading `-` for a formula, and a command for a flag."""
    return secrets.choice(string.ascii_letters) + secrets.token_urlsafe(32)[:-1]


def digest_of(token: str) -> bytes:
    """What is stored for a token. Its 256 random bits cannot be guessed, so a quick hash is enough."""
    if not token or not token.isascii():
        raise Rejected("unauthorized")
    return hashlib.sha256(token.encode()).digest()


def is_email(text: str) -> bool:
    return len(text) <= MAX_EMAIL and text.isprintable() and _EMAIL.fullmatch(text) is not None


def read_email(typed: str) -> str:
    email = typed.strip()
    if not is_email(email):
        raise Rejected("bad_email")
    return email

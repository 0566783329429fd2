"""Says what counts as a player's name, and which names look alike."""

import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

import msgspec
import regex

from gameserver.game.refusals import Rejected

MAX_NAME = 48

# `regex` has its own tables, so a letter or an emoji that is newer than this Python is accepted too.
# Joiners and marks of direction are part of how many languages are typed. The ranges here are the controls
# that would reorder or annotate the text around the name, and the mark that stands for a missing object.
_FORBIDDEN = regex.compile(r"[\p{Cc}\p{Cs}\p{Co}\p{Cn}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u206f\ufff9-\ufffc]")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}]")
# Unicode counts these as symbols or letters, but they are drawn as a gap.
_BLANK = regex.compile(r"[\u2800\U0001d159\U00013441\U00013442]")
_VISIBLE = regex.compile(r"[\p{L}\p{N}\p{P}\p{S}]")


def read_name(typed: str) -> str:
    """The name as it is stored. Raises `Rejected`."""
    name = unicodedata.normalize("NFC", typed.strip())
    if len(name) > MAX_NAME or has_forbidden_character(name):
        raise Rejected("bad_name", limit=MAX_NAME)
    shown = _shown(name)
    # The server's own chat lines are signed with a name in brackets.
    poses_as_server = shown.startswith("[") and shown.endswith("]")
    if poses_as_server or not _VISIBLE.search(shown):
        raise Rejected("bad_name", limit=MAX_NAME)
    return name


def has_forbidden_character(text: str) -> bool:
    return _FORBIDDEN.search(text) is not None


@lru_cache(4096)
def look_of(name: str) -> str:
    """What names that look alike have in common. It is stored, so a change here needs a migration."""
    # Capitals are compared as they are drawn, before their case is lost: a Cyrillic capital Ve looks like B,
    # while its small letter does not look like b.
    return _skeleton(_skeleton(_shown(name)).casefold())


def _shown(name: str) -> str:
    """The name without its invisible characters, and with one space for each gap."""
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    return " ".join(_BLANK.sub(" ", plain).split())


def _skeleton(text: str) -> str:
    """As in Unicode's Technical Standard 39: each character gives way to the one that stands for its look-alikes."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).translate(_prototypes()))


class _LookAlike(msgspec.Struct):
    text: str = msgspec.field(name="c")


@cache
def _prototypes() -> dict[int, str]:
    """Unicode's table of confusables, by code point.

    The package lists each pair in both directions. So a prototype is known by having several look-alikes or several
    characters, and of a lone pair either will do. The package also wraps right-to-left text in marks of direction.
    """
    data = files("confusable_homoglyphs").joinpath("confusables.json").read_bytes()
    table = msgspec.json.decode(data.replace(rb"\u200e", b""), type=dict[str, list[_LookAlike]])
    prototypes = {}
    for source, look_alikes in table.items():
        if len(source) != 1 or len(look_alikes) != 1:
            continue
        other = look_alikes[0].text
        if len(other) > 1 or len(table[other]) > 1 or other < source:
            prototypes[ord(source)] = other
    return prototypes

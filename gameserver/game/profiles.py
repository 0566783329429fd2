"""A game's profiles as they are stored, and back, also when another version of the game stored them."""

import logging
import re
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import msgspec
from msgspec import json

from gameserver.game.base import Game
from gameserver.game.faults import Interrupted
from gameserver.game.refusals import Rejected
from gameserver.game.stored_fields import Path, keep_lost_fields, lost_fields, show_path

# The version travels inside the JSON, so sessions, seats, journals and nodes need not know of it. Version 1 has none.
VERSION_KEY = "$profile_version"
_VERSION_KEY_BYTES = VERSION_KEY.encode()
# The game may reorder or replace a list's items, so a lost field of one cannot stay with it. It moves to this key.
LOST_KEY = "$lost_fields"

# Each game remembers this much of what `migrate_profile` was given and gave, since a room reads its profiles often.
MAX_REMEMBERED_BYTES = 4 * 1024 * 1024
# Each kind of trouble with a game's profiles is logged once, up to this many kinds.
MAX_KINDS_LOGGED = 100

log = logging.getLogger(__name__)


class BadProfile(Rejected):
    """A stored profile that this version of its game cannot use. Its owner is refused, and is not told the cause."""

    def __init__(self, game: str, cause: str) -> None:
        super().__init__("bad_profile", game=game)
        self.args = (f"the profile cannot be used, since {cause}",)


class _Contents(NamedTuple):
    data: bytes
    """JSON for today's `profile_type`, without the version."""
    version: int
    """The version under which it is stored again."""


class ProfileCodec:
    def __init__(self, game: Game, hooks: frozenset[str]) -> None:
        self._game = game
        self._decoder = json.Decoder(game.profile_type)
        # A game that was written before profiles had versions may mean something else by this name.
        declared = type(game).profile_version
        is_a_version = type(declared) is int and declared >= 1
        self._version = declared if is_a_version else 1
        self._migrates = is_a_version and "migrate_profile" in hooks
        self.warnings: list[str] = []
        if not is_a_version:
            self.warnings.append("profile_version is ignored, since it is not a whole number from 1")
        elif declared > 1 and not self._migrates:
            self.warnings.append("profile_version is not stored, since it counts only together with migrate_profile")
        self._new = _Contents(b"{}", self._version if self._migrates else 1)
        self._prefix = _version_prefix(self._version) + b","
        # By stored profile, its contents or the reason why it cannot be used.
        self._remembered: dict[bytes, _Contents | str] = {}
        self._remembered_bytes = 0
        self._logged: set[str] = set()

    def check(self, stored: bytes | None) -> None:
        """Raise `BadProfile` if the profile keeps its owner from playing. This is for the event loop."""
        contents = self._open(stored, catch_interruption=True)
        self._fields_to_keep(contents, self._decode(contents))

    def read(self, stored: bytes | None) -> Any:
        """A profile to change and `write`. Raises `BadProfile`. Call it where game code can be abandoned."""
        contents = self._open(stored, catch_interruption=False)
        profile = self._decode(contents)
        self._fields_to_keep(contents, profile)
        return profile

    def view(self, stored: bytes | None) -> Any:
        """A profile that is only looked at. Raises `BadProfile`. This is for the event loop."""
        return self._decode(self._open(stored, catch_interruption=True))

    def view_or_new(self, stored: bytes | None) -> Any:
        """The same for a room, which must go on. A new account's profile stands in for one that cannot be read."""
        try:
            return self.view(stored)
        except BadProfile:
            return self._decode(self._new)

    def write(self, profile: Any, before: bytes | None) -> bytes:
        """`before` is what the profile was read from. Raises `BadProfile` if that must not be overwritten."""
        contents = self._open(before, catch_interruption=False)
        old_profile = self._decode(contents)
        data = json.encode(profile)
        # A profile that cannot be read back would lock its owner out of the game, so that must fail here.
        read_back = self._decoder.decode(data)
        if lost := self._fields_to_keep(contents, old_profile):
            old_fields, fields = json.decode(contents.data), json.decode(data)
            keep_lost_fields(old_fields, old_profile, fields, read_back)
            for path in lost:
                if any(isinstance(step, int) for step in path):
                    fields.setdefault(LOST_KEY, []).append([show_path(path), reduce(getitem, path, old_fields)])
            data = json.encode(fields)
        if contents.version == 1:
            return data
        return _version_prefix(contents.version) + (b"}" if data == b"{}" else b"," + data[1:])

    def _open(self, stored: bytes | None, *, catch_interruption: bool) -> _Contents:
        """On the event loop, an interruption means that the migration hangs. Elsewhere the caller has given up."""
        if not stored:
            return self._new
        if stored.startswith(self._prefix):
            return _Contents(b"{" + stored.removeprefix(self._prefix), self._version)
        if self._new.version == 1 and _VERSION_KEY_BYTES not in stored:
            return _Contents(stored, 1)
        found = self._remembered.get(stored)
        if found is None:
            found = self._convert(stored, catch_interruption)
            self._remember(stored, found)
        if isinstance(found, str):
            raise self._refusal(found)
        return found

    def _convert(self, stored: bytes, catch_interruption: bool) -> _Contents | str:
        """The contents of a profile of any version, or the reason why it cannot be used."""
        try:
            fields = json.decode(stored, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            return f"it is not a JSON object: {error}"
        version = fields.pop(VERSION_KEY, 1)
        if type(version) is not int or version < 1:
            return f"its {VERSION_KEY} is not a whole number from 1"
        if version > self._version:
            return f"it has profile_version {version}, and this server runs {self._version}"
        if version in (self._version, self._new.version):
            return _Contents(json.encode(fields), version)
        if not self._migrates:
            return f"it has profile_version {version}, and the game has no migrate_profile"
        names = set(fields)
        try:
            migrated = json.encode(self._game.migrate_profile(fields, version))
            self._decoder.decode(migrated)
        except (Exception, SystemExit, Interrupted) as error:
            if isinstance(error, Interrupted) and not catch_interruption:
                raise
            if self._is_new_trouble(f"migration from {version}: {type(error)}"):
                log.exception("%s.migrate_profile failed on a profile of version %s", self._game.name, version)
            return f"migrate_profile failed on version {version} with {type(error).__name__}"
        gone = sorted(names - set(self._game.profile_type.__struct_encode_fields__))
        if gone and self._is_new_trouble(f"migration from {version} without {gone}"):
            log.warning(
                "%s: profiles of version %s lose the fields %s, but for what migrate_profile takes from them",
                self._game.name,
                version,
                ", ".join(gone),
            )
        return _Contents(migrated, self._version)

    def _remember(self, stored: bytes, found: _Contents | str) -> None:
        size = len(stored) + len(found if isinstance(found, str) else found.data)
        if self._remembered_bytes + size > MAX_REMEMBERED_BYTES:
            self._remembered, self._remembered_bytes = {}, 0
        self._remembered[stored] = found
        self._remembered_bytes += size

    def _decode(self, contents: _Contents) -> Any:
        try:
            return self._decoder.decode(contents.data)
        except Exception as error:  # The type's `__post_init__` can raise anything.
            raise self._refusal(f"it does not fit {self._game.profile_type.__name__}: {error}") from error

    def _fields_to_keep(self, contents: _Contents, profile: Any) -> list[Path]:
        """The stored fields that the type no longer has."""
        if contents is self._new or json.encode(profile) == contents.data:
            return []
        lost = list(lost_fields(json.decode(contents.data), profile))
        for path in lost:
            if self._is_new_trouble(f"field {path[-1]}"):
                log.warning(
                    "%s: a stored profile has the field %s, which %s no longer has. It is kept, unseen by the game. "
                    "To rename or drop it, raise profile_version and write migrate_profile",
                    self._game.name,
                    show_path(path),
                    self._game.profile_type.__name__,
                )
        return lost

    def _refusal(self, cause: str) -> BadProfile:
        # Causes that differ only in a list's index or in a stored value are of one kind.
        if self._is_new_trouble(re.sub(r"\[\d+]|'.*'", "", cause)):
            log.warning("%s: a profile is left as it is, and its owner cannot play, since %s", self._game.name, cause)
        return BadProfile(self._game.name, cause)

    def _is_new_trouble(self, kind: str) -> bool:
        if kind in self._logged or len(self._logged) >= MAX_KINDS_LOGGED:
            return False
        self._logged.add(kind)
        return True


def _version_prefix(version: int) -> bytes:
    """The version is written first, so that a read can take it off without parsing the rest."""
    return b'{"%b":%d' % (_VERSION_KEY_BYTES, version)

"""The operator's changes to profiles, each of which must name the version that it was worked out from."""

import hashlib
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, insert, select, update

from gameserver.game.faults import LimitError
from gameserver.game.plugin import Plugin
from gameserver.game.profiles import BadProfile
from gameserver.game.refusals import Rejected
from gameserver.game.stored_fields import lost_fields, show_path
from gameserver.storage import accounts, profiles
from gameserver.storage.abandonable import AbandonableCall
from gameserver.storage.schema import profile_edits


class VersionedProfile(NamedTuple):
    stored: bytes | None
    edits: int
    """How often the operator has changed it."""

    @property
    def version(self) -> str:
        """The digest tells of any other writer. The count keeps a change from being made twice, if play undoes it."""
        return f"{self.edits}-{hashlib.sha256(self.stored or b'').hexdigest()[:20]}"


class Edit(NamedTuple):
    version: str
    fields: dict[str, Any]
    replaces: bool
    """The other fields get their defaults."""


def read(connection: Connection, account: int, game: str) -> VersionedProfile:
    edits = connection.scalar(select(profile_edits.c.edits).filter_by(account=account, game=game))
    return VersionedProfile(profiles.read(connection, account, game), edits or 0)


def write(connection: Connection, account: int, plugin: Plugin, edit: Edit) -> VersionedProfile:
    """Raises `Rejected`, and then has written nothing."""
    game = plugin.name
    accounts.lock(connection, [account])
    before = read(connection, account, game)
    if edit.version != before.version:
        raise Rejected("version_conflict", "The profile has changed since that version. Read it again")
    after = _edited(plugin, None if edit.replaces else before.stored, edit.fields)
    profiles.write(connection, account, game, after, is_new=before.stored is None)
    if before.edits:
        connection.execute(update(profile_edits).filter_by(account=account, game=game).values(edits=before.edits + 1))
    else:
        connection.execute(insert(profile_edits).values(account=account, game=game, edits=1))
    return VersionedProfile(after, before.edits + 1)


def _edited(plugin: Plugin, stored: bytes | None, fields: dict[str, Any]) -> bytes:
    def change(profile: msgspec.Struct) -> None:
        merged = msgspec.json.decode(msgspec.json.encode(profile)) | fields
        wanted = msgspec.json.decode(msgspec.json.encode(merged), type=type(profile))
        for path in lost_fields(fields, wanted):
            raise Rejected("bad_request", cause=f"a profile of {plugin.name} has no field {show_path(path)[:80]!r}")
        for name in profile.__struct_fields__:
            setattr(profile, name, getattr(wanted, name))

    # The profile's type and its migration are game code, and every commit waits behind this transaction.
    call = AbandonableCall(lambda: profiles.apply_change(plugin, stored, change))
    if not call.wait(profiles.TRANSACTION_WAIT_SECONDS):
        call.abandon()
        raise Rejected("unavailable")
    try:
        return call.result()
    except BadProfile as error:
        raise Rejected("unreadable_profile", f"It can only be replaced: {error}") from None
    except (msgspec.DecodeError, LimitError, RecursionError) as error:
        raise Rejected("bad_request", cause=f"in `profile`, {error}") from None

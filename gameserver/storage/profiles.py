"""Reads and changes profiles: what each game keeps for an account."""

import logging
import time
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from gameserver.game.faults import LimitError
from gameserver.game.host import Account
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.storage.abandonable import AbandonableCall, Exited
from gameserver.storage.accounts import lock
from gameserver.storage.schema import accounts, profiles

MAX_PROFILE_BYTES = 256 * 1024
# A transaction waits this long for game code, while every commit waits behind it.
TRANSACTION_WAIT_SECONDS = 0.25
# After one of a game's profile callbacks has taken too long, they are all refused for this long.
REFUSAL_SECONDS = 5

log = logging.getLogger(__name__)

_IS_OWNED = profiles.c.account == bindparam("owner")
_IS_OF_GAME = profiles.c.game == bindparam("game_name")
_READ_ALL = select(profiles.c.game, profiles.c.data).where(_IS_OWNED)
_READ_ONE = select(profiles.c.data).where(_IS_OWNED, _IS_OF_GAME)
_INSERT = insert(profiles)
_UPDATE = update(profiles).where(_IS_OWNED, _IS_OF_GAME)


def read_all(connection: Connection, account: int) -> dict[str, bytes]:
    """The JSON of each of an account's profiles, by game."""
    return {row.game: row.data.encode() for row in connection.execute(_READ_ALL, {"owner": account})}


def read_members(connection: Connection, game: str, after: int, limit: int) -> list[tuple[Account, bytes]]:
    """A page of the accounts that have a profile in a game, each with that profile, in the order of their ids."""
    members = select(*accounts.c["id", "name", "email"], profiles.c.data).join(profiles)
    page = members.where(profiles.c.game == game, profiles.c.account > after).order_by(profiles.c.account).limit(limit)
    return [(Account(row.id, row.name, row.email), row.data.encode()) for row in connection.execute(page)]


def read(connection: Connection, account: int, game: str) -> bytes | None:
    stored: str | None = connection.scalar(_READ_ONE, {"owner": account, "game_name": game})
    return None if stored is None else stored.encode()


def read_many(connection: Connection, game: str, owners: Collection[int]) -> dict[int, bytes]:
    """The profiles that these accounts have in a game, by account."""
    rows = connection.execute(select(profiles).where(profiles.c.game == game, profiles.c.account.in_(owners)))
    return {row.account: row.data.encode() for row in rows}


def write(connection: Connection, account: int, game: str, profile: bytes, *, is_new: bool) -> None:
    if is_new:
        connection.execute(_INSERT, {"account": account, "game": game, "data": profile.decode()})
    else:
        connection.execute(_UPDATE, {"owner": account, "game_name": game, "data": profile.decode()})


def apply_change(plugin: Plugin, stored: bytes | None, change: Callable[[Any], None]) -> bytes:
    """The JSON of the profile after `change`. Raises `LimitError` if that must not be stored.

    Raises `BadProfile`, and does not call `change`, if the stored profile must not be overwritten.
    This runs game code, so call it where it can be abandoned.
    """
    profile = plugin.profile(stored)
    change(profile)
    try:
        changed = plugin.profiles.write(profile, stored)
    except Exception as error:
        raise LimitError(f"the profile cannot be stored: {error}") from error
    # A profile that was stored before there was a limit may keep its size.
    if len(changed) > max(MAX_PROFILE_BYTES, len(stored or b"")):
        raise LimitError(f"the profile would grow to {len(changed):,} bytes, and the limit is {MAX_PROFILE_BYTES:,}")
    return changed


class ProfileEditor:
    """Runs the callbacks with which a game's routes change a profile. Use it on the database's thread."""

    def __init__(self) -> None:
        self._refused_until: dict[str, float] = {}  # by game

    def change(self, connection: Connection, account: int, plugin: Plugin, change: Callable[[Any], None]) -> None:
        """Nothing is written if `change` raises. If it hangs, exits or spoils the profile, this raises `Rejected`."""
        game = plugin.name
        if time.monotonic() < self._refused_until.get(game, 0):
            raise Rejected("game_error")
        lock(connection, [account])
        stored = read(connection, account, game)
        call = AbandonableCall(lambda: apply_change(plugin, stored, change))
        if not call.wait(TRANSACTION_WAIT_SECONDS):
            call.abandon()
            # Otherwise a stream of such requests would keep every commit waiting.
            self._refused_until[game] = time.monotonic() + REFUSAL_SECONDS
            log.error(
                "%s: the profile callback %s ran for more than %s s, so the game's callbacks are refused for %s s",
                game,
                getattr(change, "__qualname__", type(change).__name__),
                TRANSACTION_WAIT_SECONDS,
                REFUSAL_SECONDS,
            )
            raise Rejected("game_error")
        try:
            changed = call.result()
        except (Exited, LimitError) as error:
            log.exception("%s: a profile callback failed, and nothing is written: %s", game, error)
            raise Rejected("game_error") from error
        write(connection, account, game, changed, is_new=stored is None)

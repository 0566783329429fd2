"""What a stored room's snapshot and journal tell of its seats, without its game."""

from collections.abc import Iterable

from gameserver.hub.hosted_room import read_entry
from gameserver.rooms import commands, format1
from gameserver.rooms.snapshots import read_record


def accounts_in(snapshot: bytes, entries: Iterable[bytes]) -> set[int]:
    """All that may hold a seat. Raises `msgspec.DecodeError`."""
    seated = format1.accounts(snapshot) if format1.wrote(snapshot) else [s.account for s in read_record(snapshot).seats]
    joined = [command.account for _, command in map(read_entry, entries) if isinstance(command, commands.Join)]
    return {account for account in (*seated, *joined) if account is not None}

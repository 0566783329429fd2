"""Carries out the bans that a room has missed while it was not in memory."""

from gameserver.hub.batch import StoredRoom
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Remove


def put_out_banned(registry: Registry, stored: StoredRoom, now: float) -> None:
    """Call it as soon as the room is loaded, so that no match can start with them."""
    hosted = registry.awake.get(stored.code)
    if hosted is None or hosted.id != stored.id:
        return
    for account in stored.banned:
        if hosted.is_open and (number := hosted.room.seats.held_by(account)) is not None:
            registry.run(hosted, Remove(number, "banned"), now)

"""The last document of somebody whom a room has let go, or whose match has ended."""

import logging
from collections.abc import Mapping

from msgspec.json import encode
from msgspec.structs import replace

from gameserver.adapters.protocol2 import document
from gameserver.adapters.protocol2.document import Keys
from gameserver.hub.batch import Farewell
from gameserver.rooms.reasons import Reason
from gameserver.rooms.room import Room

log = logging.getLogger(__name__)


def last_document(room: Room, account: int | None, reason: Reason | None, now: float) -> Keys:
    """A player who still holds their seat keeps its view. It never fails, since a closing room must close."""
    if reason == "game_error":
        return document.bare(room, reason)
    seat = None if account is None else room.seats.held_by(account)
    try:
        if seat is None:
            return document.whole_for_outsider(room, reason, now)
        return document.whole(room, seat, now, actions=True) | {"gone": reason}
    except Exception:
        log.exception("Room %s: %s failed on a last document", room.record.code, room.plugin.name)
        return document.bare(room, reason)


def farewell(room: Room, account: int, keys: Keys) -> Farewell:
    """To be stored, for a player who has no socket in the room."""
    accounts = [seat.account or 0 for seat in room.seats]

    def render(rating_changes: Mapping[int, float]) -> bytes:
        if keys["result"] is None or not rating_changes:
            return encode(keys)
        result = [replace(line, rating_change=rating_changes.get(accounts[line.seat])) for line in keys["result"]]
        return encode(keys | {"result": result})

    return Farewell(account, room.record.now, render)

"""A party is a private lobby whose players search for a public match together."""

from gameserver.game.refusals import Rejected
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Seat
from gameserver.rooms.stakes import Stakes
from gameserver.rooms.timing import Timing


def check_members(record: RoomRecord) -> None:
    if record.party:
        raise Rejected("already_searching")
    for seat in record.seats:
        if not _can_follow(seat) or seat.is_cut_off:
            raise Rejected("cannot_follow", player=seat.name)


def begin(record: RoomRecord) -> None:
    record.party = [seat.account for seat in record.seats if seat.account is not None]


def follow_match(record: RoomRecord, code: str, stakes: Stakes, timing: Timing) -> None:
    """The lobby waits for its players to go as long as the match waits for them to come, also after a restart."""
    record.found = code
    record.timers["join"] = record.now + timing.join
    for seat in record.seats:
        stakes.release(seat)


def review(record: RoomRecord) -> None:
    """End the search if the lobby is no longer the one that began it."""
    if record.found is not None:
        return
    same_members = [seat.account for seat in record.seats] == record.party
    if record.phase != "lobby" or not same_members or not all(_can_follow(seat) for seat in record.seats):
        record.party = []


def belongs_in_queue(record: RoomRecord) -> bool:
    """While somebody is expected back, the party is matched with nobody, since they would miss the match."""
    return bool(record.party) and record.found is None and not any(seat.is_cut_off for seat in record.seats)


def _can_follow(seat: Seat) -> bool:
    """A bot cannot, and nor can a client of protocol 1 or a player who has gone away with no excuse."""
    return seat.account is not None and seat.lasting and (seat.absence is None or seat.excuse is not None)

"""Who takes part in a rematch, when it starts, and what it keeps of the finished room."""

from msgspec.structs import replace

from gameserver.game.refusals import Rejected
from gameserver.rooms.chat import StoredLine
from gameserver.rooms.commands import AskRematch
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Absence, Seat


def takes_part(seat: Seat) -> bool:
    """The players who have asked, and the bots that the leader added."""
    return (seat.holder == "player" and seat.wants_rematch) or (seat.holder == "bot" and seat.account is None)


def check_asking(record: RoomRecord, asking: AskRematch, min_players: int) -> None:
    if record.run is not None or record.is_arranged:
        raise Rejected("no_rematch")
    if record.phase != "finished":
        raise Rejected("match_not_over")
    count = sum(takes_part(seat) or number == asking.seat for number, seat in enumerate(record.seats))
    if asking.at_once and count < min_players:
        raise Rejected("too_few_players", count=min_players)


def is_due(record: RoomRecord, min_players: int) -> bool:
    seats = record.seats
    if record.phase != "finished" or not any(seat.holder == "player" and seat.wants_rematch for seat in seats):
        return False
    all_asked = all(seat.wants_rematch for seat in seats if _is_expected(seat, record.now))
    return (all_asked or record.rematch_at_once) and sum(map(takes_part, seats)) >= min_players


def _is_expected(seat: Seat, now: float) -> bool:
    """Nobody waits for a player who went away by themselves, or whose client knows nothing of rematches."""
    return seat.holder == "player" and seat.lasting and (seat.attends(now) or seat.excuse == "awaited")


def copy_of(record: RoomRecord) -> RoomRecord:
    return replace(record, seats=[replace(seat) for seat in record.seats])


def carry_over(finished: RoomRecord, new: RoomRecord) -> None:
    """Seat those who take part in the new room's lobby, with their stakes and what they heard players say."""
    numbers: dict[int, int] = {}  # The new number of each old one.
    for number, seat in enumerate(finished.seats):
        if takes_part(seat):
            numbers[number] = len(new.seats)
            new.seats.append(_fresh_seat(seat, new))
        elif seat.account is not None:
            new.departed[seat.account] = seat.gone or "closed"
    new.leader, new.kicked = finished.leader, list(finished.kicked)
    # The game's own lines, such as a player's role, were true only of the old match.
    said = (_renumbered(line, numbers) for line in finished.chat if line.speaker is not None)
    new.chat = [line for line in said if line.to != ()]


def _fresh_seat(seat: Seat, new: RoomRecord) -> Seat:
    return Seat(
        seat.name,
        seat.account,
        seat.profile,
        seat.holder,
        None if seat.absence is None else Absence(new.now),
        loadout=seat.loadout,
        level=seat.level,
        team=seat.team if seat.team is not None and seat.team < (new.policy.teams or 0) else None,
        stake=seat.stake,
        stake_value=seat.stake_value,
        lasting=seat.lasting,
        visited=seat.visited,
    )


def _renumbered(line: StoredLine, numbers: dict[int, int]) -> StoredLine:
    if line.to is None:
        return line
    return replace(line, to=tuple(numbers[seat] for seat in line.to if seat in numbers), missed_by=())

"""What a departure from a running match means for those who stay, and for the result."""

from collections.abc import Sequence

from gameserver.game.host import Standing
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.results import Result, rank_last
from gameserver.rooms.seats import Seat


def unplaced_players(seats: list[Seat], places: Sequence[int | None]) -> list[Seat]:
    """The humans who still have a match to play."""
    return [seat for seat, place in zip(seats, places, strict=True) if seat.holder == "player" and place is None]


def someone_earned_a_place(seats: list[Seat], places: Sequence[int | None]) -> bool:
    placed = (seat for seat, place in zip(seats, places, strict=True) if place is not None)
    return any(seat.account is not None and not seat.quit for seat in placed)


def too_few_remain(record: RoomRecord, places: Sequence[int | None], min_players: int) -> bool:
    seats, policy = record.seats, record.policy
    players = sum(seat.holder == "player" for seat in seats)
    if policy.open_table and players < policy.fewest_players:
        return True
    if policy.fewest_to_continue is not None:
        counted = (seat.holder == "player" or place is not None for seat, place in zip(seats, places, strict=True))
        return sum(counted) < policy.fewest_to_continue
    # Others who walk out must not cost a finisher the prize, so bots play the rest.
    if someone_earned_a_place(seats, places) and sum(seat.holder != "nobody" for seat in seats) >= min_players:
        return False
    original = sum(seat.holder == "player" or seat.account is None for seat in seats)
    return players < policy.fewest_players or original < policy.fewest_original_seats


def final_places(record: RoomRecord, places: Sequence[int]) -> list[int]:
    """The game's places, but that a quitter is last if a bot has played the seat on, or if the match is rated."""
    rated = record.policy.rated
    quitters = [number for number, seat in enumerate(record.seats) if seat.quit and (rated or seat.holder != "nobody")]
    return rank_last(places, quitters)


def forfeit(record: RoomRecord) -> Result | None:
    """How to rate a match that has closed with no result. Those who quit it are last, and the first to go is lowest."""
    if not record.policy.rated or record.closed_because == "aborted" or not any(seat.quit for seat in record.seats):
        return None
    last_to_go_first = sorted({seat.left_at for seat in record.seats if seat.quit}, reverse=True)
    standings = [
        Standing(seat.account, seat.name, 2 + last_to_go_first.index(seat.left_at) if seat.quit else 1, {}, seat.quit)
        for seat in record.seats
    ]
    return Result(standings, 0, record.options, record.public, record.run, rated=True, teams=record.teams)

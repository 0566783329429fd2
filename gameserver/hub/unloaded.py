"""What a stored room's snapshot and journal tell of its seats, without its game."""

from collections.abc import Iterable

from gameserver.hub.hosted_room import read_entry
from gameserver.rooms import commands, format1
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Seat, Seats
from gameserver.rooms.snapshots import read_places, read_record


def accounts_in(snapshot: bytes, entries: Iterable[bytes]) -> set[int]:
    """All that may hold a seat. Raises `msgspec.DecodeError`."""
    seated = format1.accounts(snapshot) if format1.wrote(snapshot) else [s.account for s in read_record(snapshot).seats]
    joined = [command.account for _, command in map(read_entry, entries) if isinstance(command, commands.Join)]
    return {account for account in (*seated, *joined) if account is not None}


def record_with_latest_seats(snapshot: bytes, entries: Iterable[bytes]) -> RoomRecord:
    """For a match that has started or was arranged, whose seats keep their numbers. Raises `msgspec.DecodeError`.

    Only the game knows who has earned a place since the snapshot, or has lost a seat by staying idle or away.
    """
    record = read_record(snapshot)
    seats, policy = Seats(record.seats), record.policy
    placed = {number for number, place in enumerate(read_places(snapshot)) if place is not None}
    for _, command in map(read_entry, entries):
        match command:
            case commands.Join(account, name):
                _join(record, seats, account, name)
            case commands.SetTeam(number, team):
                seats[number].team = team
            case commands.Leave(number) | commands.Remove(number) | commands.Kick(_, number):
                seats[number].holder = "bot" if policy.bot_replaces_leaver else "nobody"
                seats[number].quit = policy.leaving_is_quitting and number not in placed
    return record


def _join(record: RoomRecord, seats: Seats, account: int, name: str) -> None:
    if (number := seats.number_of(account)) is None:
        number = seats.add(Seat(seats.free_name(name), account, team=record.invited_teams.get(account)))
    seat, teams = seats[number], record.policy.teams
    if record.started_at is not None and teams is not None and seat.team is None:
        seat.team = seats.smallest_team(teams)
    seat.holder, seat.quit = "player", False

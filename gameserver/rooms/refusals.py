"""Which commands a room refuses, and why. Nothing here changes it."""

from typing import TYPE_CHECKING

from gameserver.game.plugin import MAX_SEATS
from gameserver.game.refusals import Rejected
from gameserver.rooms import commands, lobby, party, rematch
from gameserver.rooms.commands import Command
from gameserver.rooms.seats import MAX_BOTS

if TYPE_CHECKING:
    from gameserver.rooms.room import Room


def check(room: "Room", command: Command) -> None:
    """Any command but a move."""
    game = room.plugin.game
    match command:
        case commands.Join(account):
            _check_join(room, account)
        case commands.Start(number):
            check_leader(room, number)
            if room.seats.headcount < game.min_players:
                raise Rejected("too_few_players", count=game.min_players)
        case commands.AddBot(number):
            if room.record.policy.has_leader and not room.record.policy.bots:
                raise Rejected("no_bots")
            check_leader(room, number)
            if is_full(room) or sum(seat.account is None for seat in room.seats) >= MAX_BOTS:
                raise Rejected("room_full")
        case commands.Pause():
            room.match.check_pause(command)
        case commands.Kick():
            _check_kick(room, command)
        case commands.Ready() | commands.SetLoadout() | commands.EndSearch():
            _check_lobby(room)
        case commands.SetTeam():
            _check_lobby(room)
            lobby.check_team(room.plugin, room.record, command)
        case commands.SetOptions(number):
            check_leader(room, number)
            lobby.check_options(room.record, command)
        case commands.SearchTogether(number):
            check_leader(room, number)
            party.check_members(room.record)
        case commands.AskRematch(number):
            if command.at_once:
                check_leader(room, number, in_lobby=False)
            rematch.check_asking(room.record, command, game.min_players)


def _check_join(room: "Room", account: int) -> None:
    record, policy = room.record, room.record.policy
    if room.seats.held_by(account) is not None:
        return
    if account in record.kicked:
        raise Rejected("kicked")
    if not (policy.open_table and record.phase == "playing"):
        # Whoever was left out of a rematch has lost a seat too. One who left the lobby is a stranger again.
        if room.seats.number_of(account) is not None or record.departed.get(account) == "closed":
            raise Rejected("seat_lost", gone=room.why_gone(account))
        if policy.reserves_seats and not policy.open_table and account not in record.invited:
            raise Rejected("not_matched")
        if record.phase != "lobby" or record.found is not None:
            raise Rejected("seat_expired" if policy.reserves_seats else "already_started")
    if is_full(room) or not has_number_for(room, account):
        raise Rejected("room_full")


def _check_kick(room: "Room", kick: commands.Kick) -> None:
    record = room.record
    check_leader(room, kick.seat, in_lobby=not (record.policy.open_table and record.phase == "playing"))
    if kick.target == kick.seat:
        raise Rejected("bad_argument", event="kick", cause="`name` is your own. Leave instead")
    target, match = room.seats[kick.target], room.match
    if record.phase != "playing" or not target.has_stake:
        return
    # A player who is all-in may well be away, as everybody is after a restart.
    if not target.is_away(record.now) or match.stakes.leaving_changes_values(kick.target, match.contexts.make(b"")):
        raise Rejected("stake_in_play", player=target.name)


def _check_lobby(room: "Room") -> None:
    if room.record.phase != "lobby" or room.record.found is not None:
        raise Rejected("already_started")


def check_leader(room: "Room", number: int, *, in_lobby: bool = True) -> None:
    if not room.record.policy.has_leader:
        raise Rejected("private_only")
    if in_lobby:
        _check_lobby(room)
    if room.seats[number] is not room.leader:
        raise Rejected("not_leader")


def is_full(room: "Room") -> bool:
    return room.seats.headcount >= room.plugin.game.max_players


def has_number_for(room: "Room", account: int) -> bool:
    """A seat's number is never given to another account."""
    return room.seats.number_of(account) is not None or len(room.seats) < MAX_SEATS

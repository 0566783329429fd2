"""Carries out what players choose before a match or a rematch."""

from typing import TYPE_CHECKING

from gameserver.rooms import commands, party
from gameserver.rooms.commands import Command
from gameserver.rooms.lifetime import keep_open
from gameserver.rooms.timing import Timing

if TYPE_CHECKING:
    from gameserver.rooms.room import Room


def carry_out(room: "Room", command: Command, timing: Timing) -> None:
    record, seats = room.record, room.seats
    match command:
        case commands.Ready(number, ready):
            seats[number].ready = ready
        case commands.SetTeam(number, team):
            seats[number].team = team
        case commands.SetLoadout(number, loadout, restake):
            seats[number].loadout = loadout
            room.match.stakes.exchange(seats[number], restake)
        case commands.SetOptions(number, options, policy, restake):
            for seat in seats if policy.teams != record.policy.teams else ():
                seat.team = None
            record.options, record.policy, record.party = options, policy, []
            room.fit_parts_to_policy()
            room.match.stakes.exchange(seats[number], restake)
        case commands.SearchTogether():
            party.begin(record)
        case commands.EndSearch():
            record.party = []
        case commands.FollowMatch(code):
            party.follow_match(record, code, room.match.stakes, timing)
        case commands.AskRematch(number, restake, at_once):
            seats[number].wants_rematch = True
            record.rematch_at_once |= at_once
            room.match.stakes.exchange(seats[number], restake)
    keep_open(record, timing)

"""Turns what a seated player chooses before a match or a rematch into a command."""

from gameserver.adapters.protocol2 import requests
from gameserver.adapters.seating import read_level
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms import commands
from gameserver.rooms.commands import Command, Restake
from gameserver.rooms.refusals import check_leader


def command_for(hub: Hub, hosted: HostedRoom, session: Session, seat: int, request: requests.Request) -> Command | None:
    """None if there is nothing to do. Raises `Rejected`."""
    room, plugin = hosted.room, hosted.plugin
    restake = Restake(session.stake, session.profiles.get(plugin.name))
    match request:
        case requests.StartGame() if room.record.phase == "finished":
            return commands.AskRematch(seat, restake, at_once=True)
        case requests.StartGame():
            return commands.Start(seat)
        case requests.Rematch():
            return None if room.seats[seat].wants_rematch else commands.AskRematch(seat, restake)
        case requests.AddBot():
            return commands.AddBot(seat, plugin.read_loadout(request.loadout), read_level(plugin, request.level))
        case requests.Ready():
            return commands.Ready(seat, request.ready)
        case requests.SearchTogether(searching=True):
            return commands.SearchTogether(seat)
        case requests.SearchTogether():
            return commands.EndSearch() if room.record.party else None
        case requests.Kick():
            return commands.Kick(seat, _seat_called(hosted, request.name))
        case requests.SetTeam():
            return commands.SetTeam(seat, request.team)
        case requests.SetLoadout():
            return commands.SetLoadout(seat, plugin.read_loadout(request.loadout), restake)
        case requests.SetOptions():
            # Somebody who may not start the match may not change it either, and must not have the game asked.
            check_leader(room, seat)
            options = plugin.read_options(request.options)
            return commands.SetOptions(seat, options, hub.private_policy(plugin, options), restake)
    raise AssertionError(request)


def terms_for(hosted: HostedRoom, seat: int, command: Command | None) -> StakeTerms | None:
    """What the player must pay first. A new stake takes the place of the one that the seat has."""
    record, own = hosted.room.record, hosted.room.seats[seat]
    match command:
        case commands.SetOptions():
            options, loadout = command.options, own.loadout
        case commands.SetLoadout():
            options, loadout = record.options, command.loadout
        case commands.AskRematch() if own.stake is None:
            options, loadout = record.options, own.loadout
        case _:
            return None
    hosted.room.check(command)
    return StakeTerms(hosted.plugin, options, loadout, hosted.code)


def _seat_called(hosted: HostedRoom, name: str) -> int:
    for number, seat in enumerate(hosted.room.seats):
        if seat.holder != "nobody" and seat.name.casefold() == name.strip().casefold():
            return number
    raise Rejected("unknown_player", name=name[:60])

"""What both protocols need to put a session in a room."""

from gameserver.adapters.session import Session
from gameserver.bots.levels import LEVELS
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.rooms.commands import Join

MAX_SPECTATORS = 200


def join_for(session: Session, hosted: HostedRoom, loadout: bytes | None, *, lasting: bool) -> Join:
    """It takes the session's stake. Raises `Rejected` if it needs one and has none."""
    plugin, account = hosted.plugin, session.account
    if plugin.takes_stakes and session.stake is None and hosted.room.seats.held_by(account) is None:
        raise Rejected("stake_needed")
    stake, session.stake = session.stake, None
    profile = session.profiles.get(plugin.name)
    return Join(account, session.name, profile, loadout=loadout, stake=stake, lasting=lasting, visits=session.by_http)


def check_watch(hosted: HostedRoom) -> None:
    if not hosted.room.record.policy.spectators:
        raise Rejected("no_spectators")
    if sum(observer.spectators for observer in hosted.observers.all) >= MAX_SPECTATORS:
        raise Rejected("too_many_spectators")


def room_of(session: Session) -> HostedRoom:
    if session.channel is None:
        raise Rejected("not_in_room")
    return session.channel.hosted


def seat_of(session: Session, hosted: HostedRoom) -> int:
    number = hosted.room.seats.number_of(session.account)
    if number is None or session.watching:
        raise Rejected("spectator")
    return number


def read_level(plugin: Plugin, typed: str | None) -> str | None:
    if typed is None:
        return None
    level = typed.strip().lower()
    if plugin.realtime:
        raise Rejected("bad_argument", event="add_bot", cause="realtime bots have no `level`")
    if level not in LEVELS:
        raise Rejected("bad_argument", event="add_bot", cause=f"`level` must be one of {', '.join(LEVELS)}")
    return level

"""What both protocols need to put a session in a room."""

from itertools import count

from gameserver.adapters.session import Session
from gameserver.bots.levels import LEVELS
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.rooms.commands import Join
from gameserver.rooms.names import look_of

MAX_SPECTATORS = 200


def join_for(session: Session, hosted: HostedRoom, loadout: bytes | None, *, lasting: bool) -> Join:
    """It takes the session's stake. Raises `Rejected` if it needs one and has none."""
    plugin, account = hosted.plugin, session.account
    if plugin.takes_stakes and session.stake is None and hosted.room.seats.held_by(account) is None:
        raise Rejected("stake_needed")
    stake, session.stake = session.stake, None
    profile = session.profiles.get(plugin.name)
    name = _distinct_name(session, hosted)
    return Join(account, name, profile, loadout=loadout, stake=stake, lasting=lasting, visits=session.by_http)


def _distinct_name(session: Session, hosted: HostedRoom) -> str:
    """Number a name that only looks like another seat's.

    The room numbers equal names itself. It cannot compare looks, since a stored command must keep its meaning.
    """
    wanted = session.name
    others = [seat.name for seat in hosted.room.seats if seat.account != session.account]
    if all(look_of(other) != look_of(wanted) or other.casefold() == wanted.casefold() for other in others):
        return wanted
    taken = {look_of(other) for other in others}
    numbered = (f"{wanted} ({number})" for number in count(2))
    return next(name for name in numbered if look_of(name) not in taken)


def check_not_removed(hosted: HostedRoom, account: int) -> None:
    """Whoever the operator has removed stays out of a lobby or an open table. Other rooms have no way back anyway.

    The room cannot refuse this itself, since older journals have such joins.
    """
    room = hosted.room
    takes_players = room.record.phase == "lobby" or room.record.policy.open_table
    if takes_players and room.seats.held_by(account) is None and room.why_gone(account) == "removed":
        raise Rejected("removed_by_operator")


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

"""Who is out of a room after a step, and why. Those with a socket there are sent that, and for others it is stored."""

from collections.abc import Container, Iterator

from gameserver.adapters.protocol2 import updates
from gameserver.adapters.protocol2.farewells import farewell, last_document
from gameserver.adapters.protocol2.followers import Followers
from gameserver.adapters.protocol2.step import Step
from gameserver.rooms.reasons import Reason
from gameserver.rooms.room import Room


def prepare(room: Room, followers: Followers, polled: Container[int], step: Step, encode: updates.Encode) -> None:
    """`polled` has the accounts that wait for their turns by HTTP."""
    for follower in followers:
        reason = _reason(room, follower.account, step)
        if reason is not None and not _moves_on(room, follower.account):
            updates.let_go(room, follower, reason, step, encode)
    for account, reason in _out_of_the_match(room, polled, step):
        if not followers.sessions_of(account) or account in polled:
            step.farewells.append(farewell(room, account, last_document(room, account, reason, room.record.now)))


def _reason(room: Room, account: int | None, step: Step) -> Reason | None:
    record = room.record
    if account is not None:
        return step.gone.get(account, record.closed_because)
    # New options may have brought a policy that allows no spectators.
    return record.closed_because if record.policy.spectators else "removed"


def _moves_on(room: Room, account: int | None) -> bool:
    """Whether the room has closed to make way for another under its code, in which these viewers go on."""
    record = room.record
    if record.phase != "closed" or record.seconds_played is None:
        return False
    if record.run is not None or account is None:
        return record.run is not None or record.closed_for_rematch
    number = room.seats.held_by(account)
    return record.closed_for_rematch and number is not None and room.seats[number].wants_rematch


def _out_of_the_match(room: Room, polled: Container[int], step: Step) -> Iterator[tuple[int, Reason | None]]:
    """The players for whom this step ends the match or the lobby, but not by their own choice."""
    record = room.record
    if record.seconds_played is not None and not step.ends_match:
        return
    for account, reason in step.gone.items():
        if reason != "left" and (account in step.had_lasting_seats or account in polled):
            yield account, reason
    for seat in room.seats.players if step.ends_match or record.phase == "closed" else ():
        if seat.account is not None and (seat.lasting or seat.account in polled):
            yield seat.account, record.closed_because

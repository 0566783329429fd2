"""Turns one step of a room into the messages of those who follow it."""

import logging
from collections.abc import Callable, Iterable

import msgspec

from gameserver.adapters.protocol2 import document
from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.protocol2.farewells import last_document
from gameserver.adapters.protocol2.follower import Follower
from gameserver.adapters.protocol2.messages import PLACE, ChatMessage, GameEventMessage, Place
from gameserver.adapters.protocol2.step import Step
from gameserver.adapters.session import Message, Session
from gameserver.game.announcements import Announcement, Line, is_for
from gameserver.rooms import events
from gameserver.rooms.reasons import Reason
from gameserver.rooms.room import Room

NOWHERE: Message = PLACE, msgspec.msgpack.encode(Place())

_encode = msgspec.json.Encoder().encode
_OF_THE_TURN = frozenset(["turn_began", "turn_changed", "clock"])
log = logging.getLogger(__name__)


def hear(room: Room, event: events.Event, step: Step) -> None:
    """Note what the event adds to the step. The document itself is read once, when the step is over."""
    if type(event) is events.MatchChanged:
        # A seat's rewards are shown from when it has a place, and any move may change them.
        step.changes_room |= not event.changes <= _OF_THE_TURN or any(room.match.engine.places)
    elif type(event) is events.Ticked:
        step.ticked = True
        return
    elif type(event) is events.Chatted:
        line = ChatMessage(event.seat, room.seats[event.seat].name, event.text, room.record.code)
        step.said.append((event.to, ("chat", _encode(line))))
    elif type(event) is not events.Announced:
        step.changes_room = True
        step.ends_match |= type(event) is events.MatchEnded
        if type(event) is events.PlayerGone:
            step.gone[event.account] = event.reason
            if any(seat.lasting for seat in room.seats if seat.account == event.account):
                step.had_lasting_seats.add(event.account)
    for announcement in getattr(event, "announcements", ()):
        step.said.append((announcement.to, _announcement(room, announcement)))


def place_of(room: Room) -> Message:
    record = room.record
    return PLACE, msgspec.msgpack.encode(Place(record.code, room.plugin.realtime, record.phase == "finished"))


def update(room: Room, follower: Follower, step: Step, encode: Callable[[Keys], bytes]) -> None:
    """For those who had the document before the step. A spectator must not be able to stop the match."""
    try:
        changes = follower.changes(room, only_a_move=not step.changes_room)
    except Exception:
        if follower.account is not None:
            raise
        log.exception("Room %s: the spectators' view of %s failed", room.record.code, room.plugin.name)
        send_away(room.record.code, follower.sessions, "game_error", step)
        return
    messages: list[Message] = [place_of(room)] if step.ends_match else []
    if changes:
        now = document.match_time(room, room.record.now)
        messages.append(("room", encode({"room": room.record.code, **changes, "now": now})))
    if step.said:
        messages += heard_by(follower.viewer(room), step)
    step.messages += [(session, message) for session in follower.sessions for message in messages]


def greet(room: Room, follower: Follower, now: float, encode: Callable[[Keys], bytes]) -> tuple[Keys, list[Message]]:
    """The whole document, and the messages that bring it to a session."""
    whole = document.whole(room, follower.viewer(room), now, actions=follower.actions)
    return whole, [place_of(room), ("room", encode(whole))]


def let_go(room: Room, follower: Follower, reason: Reason, step: Step) -> None:
    """They get the last lines, and then a whole document that says why they are out."""
    last = last_document(room, follower.account, reason, room.record.now)
    if not follower.actions:
        del last["actions"], last["more_actions"]
    messages = [*heard_by(follower.viewer(room), step), ("room", _encode(last)), NOWHERE]
    step.messages += [(session, message) for session in follower.sessions for message in messages]
    step.leaving += follower.sessions


def send_away(code: str, sessions: Iterable[Session], reason: Reason, step: Step) -> None:
    """With no look at the room."""
    for session in sessions:
        step.messages += [(session, gone_message(code, reason)), (session, NOWHERE)]
        step.leaving.append(session)


def gone_message(code: str, reason: Reason) -> Message:
    return "room", _encode({"room": code, "prompt": None, "gone": reason})


def heard_by(viewer: int | None, step: Step) -> list[Message]:
    return [message for to, message in step.said if is_for(to, viewer)]


def _announcement(room: Room, announcement: Announcement) -> Message:
    code = room.record.code
    if isinstance(announcement, Line):
        text = room.plugin.texts.render(announcement.code, announcement.fields)
        return "chat", _encode(ChatMessage(None, None, text, code))
    return "game_event", _encode(GameEventMessage(code, announcement.name, msgspec.Raw(announcement.data)))

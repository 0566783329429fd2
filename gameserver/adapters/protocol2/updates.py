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
from gameserver.adapters.views import changed_items, split_view
from gameserver.game.announcements import Announcement, Line, is_for
from gameserver.rooms import events
from gameserver.rooms.reasons import Reason
from gameserver.rooms.room import Room

Encode = Callable[[Keys], bytes]
"""Gives the JSON of a document, or of its changes."""

NOWHERE: Message = PLACE, msgspec.msgpack.encode(Place())

_encode = msgspec.json.Encoder().encode
_OF_THE_TURN = frozenset(["turn_began", "turn_changed", "clock"])
log = logging.getLogger(__name__)


def hear(room: Room, event: events.Event, step: Step) -> None:
    """Note what the event adds to the step. The document itself is read once, when the step is over."""
    if type(event) is events.MatchChanged:
        # A seat's rewards are shown from when it has a place, and any move may change them.
        step.changes_room |= not event.changes <= _OF_THE_TURN or any(room.match.engine.places)
        if not event.announcements:
            return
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


def place_of(room: Room, follower: Follower) -> Message:
    record = room.record
    place = Place(record.code, room.plugin.realtime, record.phase == "finished", follower.account is None)
    return PLACE, msgspec.msgpack.encode(place)


def update(room: Room, followers: Iterable[Follower], step: Step, encode: Encode) -> None:
    """For those who had the document before the step.

    This runs for every move, so all that is the same for each viewer is worked out before the loop.
    """
    head = {"room": room.record.code, "now": document.match_time(room, room.record.now)}
    shared_turn, asked, view_of = document.turn_keys_for_all(room), document.asked_seats(room), document.viewing(room)
    changes_room, says_more = step.changes_room, step.ends_match or bool(step.said)
    for follower in followers:
        known = follower.keys
        viewer = follower.viewer(room) if changes_room else known["you"]
        try:
            keys = shared_turn or document.turn_keys(room, viewer)
            if viewer is not None and viewer in asked:
                keys = keys | document.prompt_keys(room, viewer, actions=follower.actions)
            elif known["prompt"] is not None:
                keys = keys | document.no_prompt(actions=follower.actions)
            if changes_room:
                keys = keys | document.room_keys(room, viewer)
            view = split_view(view_of(viewer))
        except Exception:
            if follower.account is not None:
                raise
            # A spectator must not be able to stop the match.
            _send_spectators_away(room, follower, step)
            continue
        changes = changed_items(known, keys)
        if changed_view := changed_items(follower.view, view):
            changes["view"] = changed_view
        if not follower.view.keys() <= view.keys():
            changes["unset"] = [key for key in follower.view if key not in view]
        messages: list[Message] = [("room", encode(head | changes))] if changes else []
        if says_more:
            messages = [*([place_of(room, follower)] if step.ends_match else []), *messages, *heard_by(viewer, step)]
        if messages:
            step.updates.append((follower, keys, view, follower.sessions, messages))


def greet(room: Room, follower: Follower, now: float, encode: Encode) -> tuple[Keys, list[Message]]:
    """The whole document, and the messages that bring it to a session."""
    whole = document.whole(room, follower.viewer(room), now, actions=follower.actions)
    return whole, [place_of(room, follower), ("room", encode(whole))]


def welcome(room: Room, session: Session, account: int | None, step: Step, encode: Encode) -> None:
    """For a session that comes in with the step."""
    follower = Follower(account, actions=session.wants_actions)
    follower.sessions = [session]
    # A spectator who sits down has no more use for what it was to be sent as one.
    step.updates = [
        (each, keys, view, [other for other in sessions if other is not session], messages)
        for each, keys, view, sessions, messages in step.updates
    ]
    step.messages = [(other, message) for other, message in step.messages if other is not session]
    step.leaving = [other for other in step.leaving if other is not session]
    if room.record.closed_because is not None:
        let_go(room, follower, room.record.closed_because, step, encode)
        return
    try:
        whole, messages = greet(room, follower, room.record.now, encode)
    except Exception:
        if account is not None:
            raise
        _send_spectators_away(room, follower, step)
        return
    # The document has the step's lines of chat already.
    messages += [each for each in heard_by(follower.viewer(room), step) if each[0] != "chat"]
    step.messages += [(session, message) for message in messages]
    step.greeted.append((session, account, whole))


def let_go(room: Room, follower: Follower, reason: Reason, step: Step, encode: Encode) -> None:
    """They get the last lines, and then a whole document that says why they are out."""
    last = last_document(room, follower.account, reason, room.record.now)
    if not follower.actions:
        del last["actions"], last["more_actions"]
    messages = [*heard_by(follower.viewer(room), step), ("room", encode(last)), NOWHERE]
    step.messages += [(session, message) for session in follower.sessions for message in messages]
    step.leaving += follower.sessions


def send_away(code: str, sessions: Iterable[Session], reason: Reason, step: Step) -> None:
    """With no look at the room."""
    for session in sessions:
        step.messages += [(session, message) for message in out_of(code, reason)]
        step.leaving.append(session)


def out_of(code: str, reason: Reason) -> list[Message]:
    """Tells both the client and its connection."""
    return [gone_message(code, reason), NOWHERE]


def gone_message(code: str, reason: Reason) -> Message:
    return "room", _encode({"room": code, "prompt": None, "gone": reason})


def heard_by(viewer: int | None, step: Step) -> list[Message]:
    return [message for to, message in step.said if is_for(to, viewer)]


def _send_spectators_away(room: Room, spectators: Follower, step: Step) -> None:
    log.exception("Room %s: the spectators' view of %s failed", room.record.code, room.plugin.name)
    send_away(room.record.code, spectators.sessions, "game_error", step)


def _announcement(room: Room, announcement: Announcement) -> Message:
    code = room.record.code
    if isinstance(announcement, Line):
        text = room.plugin.texts.render(announcement.code, announcement.fields)
        return "chat", _encode(ChatMessage(None, None, text, code))
    return "game_event", _encode(GameEventMessage(code, announcement.name, msgspec.Raw(announcement.data)))

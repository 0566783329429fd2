"""A room's document for one viewer, in parts that change at different times. The viewer None is a spectator.

A value that could compare equal to another and still differ as JSON, as 0 does to False, is given already encoded.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec

from gameserver.adapters.protocol2.messages import MAX_ACTIONS, ChatLine, PolicyEntry, ResultEntry, SeatEntry
from gameserver.adapters.views import SplitView, seat_on_turn, split_view
from gameserver.rooms.chat import StoredLine
from gameserver.rooms.reasons import Reason
from gameserver.rooms.room import Room

Keys = dict[str, Any]

_encode = msgspec.json.Encoder().encode
_NO_ACTIONS = msgspec.Raw(b"[]")
_NO_TURN: Keys = {"to_act": [], "running": False, "deadline": None}


def match_id(room: Room) -> str | None:
    """It is the id of its replay too."""
    return None if room.record.started_at is None else f"{room.record.id:016x}"


def prompt_text(room: Room, seat: int, prompt: int) -> str:
    return f"{room.record.id:016x}-{seat}-{prompt}"


def whole(room: Room, viewer: int | None, now: float, *, actions: bool) -> Keys:
    if viewer is not None and viewer in asked_seats(room):
        prompt = prompt_keys(room, viewer, actions=actions)
    else:
        prompt = no_prompt(actions=actions)
    return {
        "room": room.record.code,
        "whole": True,
        **room_keys(room, viewer),
        "chat": [chat_line(room, line) for line in room.match.chat.last_lines(viewer)],
        "view": view_of(room, viewer),
        **turn_keys(room, viewer),
        **prompt,
        "now": match_time(room, now),
        "gone": None,
    }


def whole_for_outsider(room: Room, reason: Reason | None, now: float) -> Keys:
    """For somebody who has no seat. Where there are no spectators, it shows nothing of the match."""
    if room.record.policy.spectators:
        return whole(room, None, now, actions=True) | {"gone": reason}
    return bare(room, reason) | room_keys(room, None)


def bare(room: Room, reason: Reason | None) -> Keys:
    """A whole document that asks the game nothing, for when it has failed."""
    seats = [_seat_entry(room, number, None, {}, None) for number in range(len(room.record.seats))]
    return {
        "room": room.record.code,
        "whole": True,
        **_plain_keys(room, None),
        **{"seats": seats, "result": None, "chat": [], "view": {}, "now": 0.0, "gone": reason},
        **no_turn(actions=True),
    }


def room_keys(room: Room, viewer: int | None) -> Keys:
    """All that a move changes only if it gives somebody a place."""
    plugin = room.plugin
    has_info = plugin.overrides("player_info")
    seats = []
    for number, seat in enumerate(room.seats):
        info: Mapping[str, object] = {}
        if has_info:
            profile = plugin.profiles.view_or_new(seat.profile)
            info = plugin.game.player_info(profile, own=number == viewer, is_ai=seat.holder == "bot")
        rewards = None if _place_of(room, number) is None else room.match.rewards(number)
        seats.append(_seat_entry(room, number, viewer, dict(info), rewards))
    return _plain_keys(room, viewer) | {"seats": msgspec.Raw(_encode(seats)), "result": result_of(room)}


def result_of(room: Room) -> list[ResultEntry] | None:
    engine = room.match.engine
    if room.record.seconds_played is None:
        return None
    return [
        ResultEntry(number, place or 0, room.match.rewards(number), seat.quit, seat.rating_change)
        for number, (seat, place) in enumerate(zip(room.seats, engine.places, strict=True))
    ]


def view_of(room: Room, viewer: int | None) -> SplitView:
    return split_view(viewing(room)(viewer))


def viewing(room: Room) -> Callable[[int | None], object]:
    """Gives each viewer's view. A lobby's is empty, and so is a realtime match's, whose entities come in snapshots."""
    if room.record.started_at is None or room.plugin.realtime:
        return lambda viewer: {}
    engine = room.match.turns
    return partial(engine.game.view, engine.state)


def turn_keys(room: Room, viewer: int | None) -> Keys:
    record = room.record
    if record.phase != "playing" or room.plugin.realtime:
        return _NO_TURN | {"running": record.phase == "playing" and record.clock.running}
    engine = room.match.turns
    to_act, deadline = engine.turn.acting.copy(), None
    if engine.timetable is None:
        deadline = engine.turn.deadline if to_act else None
    elif (shown := seat_on_turn(room, viewer)) is not None:
        deadline = engine.turn.seats[shown].deadline
    if record.policy.secret_turns:
        to_act = [seat for seat in to_act if seat == viewer]
    return {
        "to_act": to_act,
        "running": record.clock.running,
        "deadline": None if deadline is None else _to_milliseconds(deadline),
    }


def turn_keys_for_all(room: Room) -> Keys | None:
    """None if each viewer has its own."""
    return turn_keys(room, None) if room.plugin.realtime or room.match.turns.timetable is None else None


def asked_seats(room: Room) -> Sequence[int]:
    return room.match.engine.acting if room.record.phase == "playing" else ()


def prompt_keys(room: Room, seat: int, *, actions: bool) -> Keys:
    """For one of the seats that are asked."""
    engine = room.match.turns
    keys: Keys = {"prompt": prompt_text(room, seat, engine.prompt_of(seat))}
    if actions:
        legal = list(engine.legal_actions(seat))
        keys["actions"] = msgspec.Raw(_encode(legal[:MAX_ACTIONS]))
        keys["more_actions"] = len(legal) > MAX_ACTIONS
    return keys


def no_prompt(*, actions: bool) -> Keys:
    return {"prompt": None, "actions": _NO_ACTIONS, "more_actions": False} if actions else {"prompt": None}


def no_turn(*, actions: bool) -> Keys:
    return _NO_TURN | no_prompt(actions=actions)


def all_actions(room: Room, seat: int) -> list[Any]:
    return list(room.match.turns.legal_actions(seat)) if seat in asked_seats(room) else []


def match_time(room: Room, now: float) -> float:
    return _to_milliseconds(room.record.clock.time(now))


def chat_line(room: Room, line: StoredLine) -> ChatLine:
    if line.speaker is None:
        return ChatLine(None, None, room.plugin.texts.render(line.text, line.fields))
    return ChatLine(None if line.account is None else room.seats.number_of(line.account), line.speaker, line.text)


def _to_milliseconds(seconds: float) -> float:
    """`round(seconds, 3)` goes by way of text, which takes several times as long."""
    return (seconds * 1000 + 0.5) // 1 / 1000


def _plain_keys(room: Room, viewer: int | None) -> Keys:
    record, plugin, leader = room.record, room.plugin, room.leader
    loadout = None if viewer is None else record.seats[viewer].loadout
    has_ended = record.seconds_played is not None
    return {
        "game": plugin.name,
        "options": msgspec.Raw(record.options),
        "public": record.public,
        "policy": PolicyEntry(*(getattr(record.policy, field) for field in PolicyEntry.__struct_fields__)),
        # A room that has closed keeps its last phase, and `gone` tells the rest.
        "phase": "lobby" if record.started_at is None else "finished" if has_ended else "playing",
        "match": match_id(room),
        "tick_seconds": room.match.ticks.game.tick_seconds if plugin.realtime else None,
        "you": viewer,
        "loadout": None if loadout is None else msgspec.Raw(loadout),
        "leader": None if leader is None else record.seats.index(leader),
        "paused_by": record.paused_by,
        "searching": bool(record.party),
    }


def _place_of(room: Room, number: int) -> int | None:
    places = room.match.engine.places
    return places[number] if number < len(places) else None


def _seat_entry(
    room: Room, number: int, viewer: int | None, info: dict[str, Any], rewards: dict[str, int | None] | None
) -> SeatEntry:
    record, seat = room.record, room.seats[number]
    hides_turns = record.policy.secret_turns and number != viewer
    return SeatEntry(
        seat=number,
        name=seat.name,
        holder=seat.holder,
        away=seat.is_away(record.now),
        ready=seat.ready,
        team=seat.team,
        info=info,
        place=_place_of(room, number),
        rewards=rewards,
        wants_rematch=seat.wants_rematch,
        covered=record.phase == "playing" and seat.holder == "player" and room.match.is_played_by_bot(seat),
        timeouts=0 if hides_turns else seat.timeouts,
        gone=seat.gone,
    )

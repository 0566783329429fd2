"""The JSON that tells of a room in protocol 1, whatever the kind of its game."""

from collections.abc import Mapping, Set
from typing import cast

import msgspec
from msgspec.json import encode

from gameserver.adapters.protocol1 import messages
from gameserver.engine.base import Change
from gameserver.game.announcements import GameEvent
from gameserver.rooms.chat import StoredLine
from gameserver.rooms.room import Room


def describe(room: Room, viewer: int | None) -> bytes:
    """The answer to `get_room`."""
    record, leader = room.record, room.leader
    return encode(
        messages.RoomDescription(
            code=record.code,
            game=room.plugin.name,
            options=msgspec.Raw(record.options),
            public=record.public,
            phase=record.phase,
            you=None if viewer is None else record.seats[viewer].name,
            leader=leader.name if leader else None,
            players=_players(room, viewer),
        )
    )


def legal_actions(room: Room, seat: int) -> bytes:
    """The answer to `get_actions`."""
    record = room.record
    may_act = record.phase == "playing" and record.paused_by is None and seat in room.match.engine.acting
    return encode(messages.Actions(room.match.turns.legal_actions(seat) if may_act else []))


def system_line(room: Room, code: str, fields: Mapping[str, object]) -> bytes:
    plugin = room.plugin
    return encode(messages.ChatLine(plugin.texts.render(code, fields), f"[{plugin.name.upper()}]"))


def players_line(name: str, text: str) -> bytes:
    return encode(messages.ChatLine(text, name))


def stored_line(room: Room, line: StoredLine) -> bytes:
    return system_line(room, line.text, line.fields) if line.speaker is None else players_line(line.speaker, line.text)


def game_event(event: GameEvent) -> bytes:
    return encode(messages.GameEvent(event.name, msgspec.Raw(event.data)))


def changed_keys(room: Room, viewer: int | None, changes: Set[Change]) -> dict[str, object]:
    """The core's keys of a `game_update`, but for those of the turn."""
    keys: dict[str, object] = {}
    if "seats" in changes:
        keys["players"] = _players(room, viewer)
    if room.record.phase == "finished":
        keys |= _result_keys(room)
    elif "places" in changes:
        keys["leaderboard"] = _leaderboard(room)
    return keys


def all_keys(room: Room, viewer: int | None) -> dict[str, object]:
    """The same for a newcomer."""
    record = room.record
    keys: dict[str, object] = {"players": _players(room, viewer)}
    if record.paused_by is not None:
        keys |= {"paused": True, "paused_by": record.seats[record.paused_by].name}
    if record.phase == "finished":
        return keys | _result_keys(room)
    if any(room.match.engine.places):
        keys["leaderboard"] = _leaderboard(room)
    return keys | {"finished": False}


def ending(room: Room) -> bytes:
    """The data of `game_ended`."""
    board = _leaderboard(room)
    return encode(messages.Ending([name for name, row in board.items() if row["position"] == 1], board))


def _result_keys(room: Room) -> dict[str, object]:
    minutes = int((room.record.seconds_played or 0) // 60)
    return {"leaderboard": _leaderboard(room), "finished": True, "playtime_mins": minutes}


def _players(room: Room, viewer: int | None) -> list[messages.Player]:
    plugin, entries = room.plugin, []
    for number, seat in enumerate(room.seats):
        if seat.holder == "nobody":
            continue
        is_ai = seat.holder == "bot"
        profile = plugin.profiles.view_or_new(seat.profile)
        entry = dict(plugin.game.player_info(profile, own=number == viewer, is_ai=is_ai))
        # At an open table, the list closes up over the seats that have left.
        if plugin.realtime or room.record.policy.open_table:
            entry["seat"] = number
        if seat.team is not None:
            entry["team"] = seat.team
        entry["name"] = seat.name
        if is_ai:
            entry["is_ai"] = True
        entries.append(cast(messages.Player, entry))
    return entries


def _leaderboard(room: Room) -> dict[str, messages.Standing]:
    engine = room.match.engine
    return {
        seat.name: cast(messages.Standing, {"position": engine.places[number], **room.match.rewards(number)})
        for number, seat in enumerate(room.seats)
        if not (seat.holder == "nobody" and seat.quit)
    }

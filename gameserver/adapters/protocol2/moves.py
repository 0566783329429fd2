"""Reads an `act`, so that a move is played at most once, and only in the position that it was meant for."""

import msgspec

from gameserver.adapters.protocol2 import document, requests
from gameserver.game.actions import Action
from gameserver.game.refusals import Rejected
from gameserver.rooms.commands import Act
from gameserver.rooms.room import Room

_pack = msgspec.msgpack.Encoder().encode


def read_move(room: Room, seat: int, request: requests.Act) -> Act | None:
    """None if it repeats a move that has been played. Raises `Rejected`."""
    action = _read_action(room, request.action)
    packed = _pack_action(action)
    if request.prompt is not None:
        if request.match is not None or request.id is not None:
            raise _bad_argument("`prompt` goes without `match` and `id`")
        return _answer(room, seat, request.prompt, packed)
    if not isinstance(action, room.match.turns.game.anytime):
        raise _missing("prompt")
    if request.match is None or request.id is None:
        raise _missing("match" if request.match is None else "id")
    if request.match != document.match_id(room):
        raise Rejected("stale_prompt")
    action_id = str(request.id)[: requests.MAX_ID_CHARACTERS]
    return None if action_id in room.seats[seat].action_ids else Act(seat, packed, id=action_id)


def _answer(room: Room, seat: int, prompt: str, action: bytes) -> Act | None:
    present = room.match.turns.prompt_of(seat)
    if seat in document.asked_seats(room) and prompt == document.prompt_text(room, seat, present):
        return Act(seat, action, present)
    last = room.seats[seat].answered
    if (
        last is None
        or prompt != document.prompt_text(room, seat, last[0])
        or not _is_same_action(room, action, last[1])
    ):
        raise Rejected("stale_prompt")
    return None


def _is_same_action(room: Room, one: bytes, other: bytes) -> bool:
    """The keys of an object may come in another order the second time."""
    return one == other or room.plugin.actions.decode(one) == room.plugin.actions.decode(other)


def _read_action(room: Room, given: dict[str, object]) -> Action:
    plugin, tag = room.plugin, given.get("event")
    if plugin.realtime:
        raise Rejected("unknown_event", event="act")
    reader = plugin.readers.get(tag) if isinstance(tag, str) else None
    if reader is None:
        raise _bad_argument(f"`action.event` must be one of {', '.join(plugin.readers)}")
    if not reader.keys.issuperset(given):
        raise _bad_argument(f"`action` has the unknown field `{min(given.keys() - reader.keys)[:40]}`")
    try:
        return msgspec.convert(given, reader.kind, str_keys=True)
    except msgspec.ValidationError as error:
        raise _bad_argument(f"in `action`: {error}") from None


def _pack_action(action: Action) -> bytes:
    try:
        return _pack(action)
    except OverflowError:
        fields = msgspec.structs.fields(action)
        name = next(field.encode_name for field in fields if _is_too_wide(getattr(action, field.name)))
        raise _bad_argument(f"an integer in `action.{name}` is wider than 64 bits") from None


def _is_too_wide(value: object) -> bool:
    try:
        _pack(value)
    except OverflowError:
        return True
    return False


def _missing(field: str) -> Rejected:
    return Rejected("bad_argument", event="act", cause=f"`{field}` is missing", missing=field)


def _bad_argument(cause: str) -> Rejected:
    return Rejected("bad_argument", event="act", cause=cause)

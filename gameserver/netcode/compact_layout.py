"""Writes and reads the snapshots of protocol 2: `[tick, age, seq, moves, rest]`. docs/snapshots.md describes them."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from gameserver.netcode import vlq
from gameserver.netcode.client_state import ClientState, Header
from gameserver.netcode.shapes import Shape
from gameserver.netcode.world import Change, is_same

# A move's mask has a bit for each of the first fields.
MASK_BITS = 30
# JavaScript adds a difference exactly to an integer of less than this size.
_MAX_MOVED = 2**52

_encode = msgspec.json.Encoder().encode


class Rest(msgspec.Struct, omit_defaults=True):
    """What a snapshot says beside its moves."""

    shapes: dict[int, list[Any]] = {}
    """By number, the fields of those that the base does not know: each a name, or `{name, step, blend}`."""
    new: list[list[Any]] = []
    """Whole entities: the id, the shape's number, and a value for each of its fields."""
    set: list[list[Any]] = []
    """Changed fields: the id, and then the index and the value of each."""
    gone: list[int | str] = []
    revision: int = 0
    """How often the world has changed since this tick was first sent."""


def write(
    tick: int, base: int | None, revision: int, changes: Iterable[Change], known: frozenset[Shape]
) -> tuple[bytes, bytes, frozenset[Shape]]:
    """The JSON before `seq` and after it, and the shapes that a client knows once it has this."""
    moves: list[int] = []
    rest = Rest(revision=revision)
    unknown: list[Shape] = []
    for _, old, new in changes:
        if new is None:
            assert old is not None
            rest.gone.append(old.wire_id)
        elif old is None or old.shape is not new.shape:
            rest.new.append([new.wire_id, new.shape.number, *new.make_row()])
            if new.shape not in known and new.shape.number not in rest.shapes:
                rest.shapes[new.shape.number] = new.shape.describe()
                unknown.append(new.shape)
        else:
            _write_fields(new.wire_id, old.row or old.make_row(), new.row or new.make_row(), moves, rest)
    text, more = vlq.write(moves).encode(), _encode(rest)
    head = b"[%d,%d," % (tick, 0 if base is None else tick - base)
    tail = b',"%b"]' % text if more == b"{}" else b',"%b",%b]' % (text, more)
    return head, tail, known.union(unknown) if unknown else known


def _write_fields(wire_id: int | str, had: list[Any], has: list[Any], moves: list[int], rest: Rest) -> None:
    """An integer that has changed by little becomes a move. Any other change is sent as the new value."""
    movable_fields = MASK_BITS if type(wire_id) is int else 0
    move: list[Any] = [wire_id, 0]
    replaced: list[Any] = []
    for index, value in enumerate(has):
        before = had[index]
        if type(value) is int and type(before) is int:
            if value == before:
                continue
            if index < movable_fields and abs(value - before) < vlq.LIMIT and abs(value) < _MAX_MOVED:
                move[1] |= 1 << index
                move.append(value - before)
                continue
        elif is_same(before, value):
            continue
        replaced += [index, value]
    if move[1]:
        moves += move
    if replaced:
        rest.set.append([wire_id, *replaced])


def read_header(snapshot: Sequence[Any]) -> Header:
    tick, age, seq, _, *more = snapshot
    return Header(tick, tick - age if age else None, seq, more[0].get("revision", 0) if more else 0)


def apply(snapshot: Sequence[Any], state: ClientState) -> None:
    """Turn a copy of the base into the snapshot's tick."""
    rest = snapshot[4] if len(snapshot) > 4 else {}
    for number, fields in rest.get("shapes", {}).items():
        state.shapes[int(number)] = Shape.read(int(number), fields)
    for wire_id in rest.get("gone", ()):
        state.remove(str(wire_id))
    rows: dict[str, list[Any]] = {}

    def row_of(wire_id: int | str) -> list[Any]:
        key = str(wire_id)
        if key not in rows:
            rows[key] = state.rows[key].copy()
        return rows[key]

    for wire_id, number, *values in rest.get("new", ()):
        state.shape_of[str(wire_id)], rows[str(wire_id)] = state.shapes[number], values
    for wire_id, *pairs in rest.get("set", ()):
        for index, value in zip(pairs[::2], pairs[1::2], strict=True):
            row_of(wire_id)[index] = value
    moves = iter(vlq.read(snapshot[3]))
    for wire_id in moves:
        row, mask = row_of(wire_id), next(moves)
        for index in range(mask.bit_length()):
            if mask >> index & 1:
                row[index] += next(moves)
    for key, row in rows.items():
        state.rows[key], state.entities[key] = row, state.shape_of[key].entity_of(row)

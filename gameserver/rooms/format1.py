"""Reads the snapshots of format 1. Replays of its matches begin with one, so this is needed for ever."""

from typing import Any, Literal

import msgspec

from gameserver.engine.clock import MatchClock
from gameserver.game.plugin import Plugin
from gameserver.rooms.commands import Timer
from gameserver.rooms.policy import RoomKind, default_policy
from gameserver.rooms.record import Phase, RoomRecord
from gameserver.rooms.seats import Absence, Seat
from gameserver.rooms.timing import Timing

_PAIR = b"\x92"  # MessagePack's mark for an array of two.


class _Seat(msgspec.Struct):
    name: str
    account: int | None
    profile: bytes | None
    holder: Literal["player", "bot", "nobody"]
    present: bool
    remote: bool
    quit: bool
    missed: int
    loadout: bytes | None = None
    level: str | None = None


class _Record(msgspec.Struct):
    id: int
    code: str
    seed: bytes
    options: bytes
    now: float
    public: bool
    matched: list[int]
    run: int | None
    phase: Phase
    seats: list[_Seat]
    seq: int
    started_at: float | None
    timers: dict[Timer, float]
    paused_by: int | None
    places: list[int | None]
    seconds_played: float


_decode = msgspec.msgpack.Decoder(tuple[_Record, bytes | None]).decode
_decode_turn_match = msgspec.msgpack.Decoder(tuple[dict[str, Any], msgspec.Raw]).decode


def wrote(snapshot: bytes) -> bool:
    """A snapshot of format 1 has no number. It is the only kind that is a pair."""
    return snapshot.startswith(_PAIR)


def accounts(snapshot: bytes) -> list[int | None]:
    """Each seat's. It takes no game to read."""
    return [seat.account for seat in _decode(snapshot)[0].seats]


def upgrade(plugin: Plugin, snapshot: bytes, timing: Timing) -> tuple[RoomRecord, list[int | None], bytes | None]:
    """The record, the places and the engine's bytes. The clock is stopped, until the next command starts it."""
    old, match = _decode(snapshot)
    kind: RoomKind = "standing" if old.run is not None else "public" if old.public else "private"
    record = RoomRecord(
        id=old.id,
        code=old.code,
        seed=old.seed,
        options=old.options,
        kind=kind,
        policy=msgspec.structs.replace(default_policy(plugin, kind, timing), bot_covers=False),
        now=old.now,
        invited=old.matched,
        run=old.run,
        phase=old.phase,
        seats=[_upgrade_seat(seat, old) for seat in old.seats],
        seq=old.seq,
        timers=old.timers,
        clock=MatchClock(stopped_at=0 if old.started_at is None else old.now - old.started_at),
        started_at=old.started_at,
        paused_by=old.paused_by,
        seconds_played=old.seconds_played if old.phase == "finished" else None,
    )
    if match is not None and not plugin.realtime:
        turn, state = _decode_turn_match(match)
        turn["removed"] = [number for number, seat in enumerate(old.seats) if seat.holder == "nobody"]
        match = msgspec.msgpack.encode((turn, state))
    places = old.places or [None] * (0 if match is None else len(old.seats))
    return record, places, match


def _upgrade_seat(seat: _Seat, room: _Record) -> Seat:
    absence: Absence | None
    if seat.present:
        absence = None
    elif seat.holder == "player" and seat.remote:
        absence = Absence(room.now, "http")
    elif seat.holder == "player" and "grace" in room.timers:
        absence = Absence(room.now, "awaited", room.timers["grace"])
    else:
        absence = Absence(room.now)
    return Seat(
        seat.name, seat.account, seat.profile, seat.holder, absence, seat.quit, seat.missed, seat.loadout, seat.level
    )

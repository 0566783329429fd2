"""What the hub tells of itself, for operators and metrics."""

from collections.abc import Iterable

import msgspec

from gameserver.rooms.record import RoomRecord
from gameserver.rooms.snapshots import read_record


class PlayerSummary(msgspec.Struct):
    name: str
    account: int | None
    bot: bool
    here: bool


class RoomSummary(msgspec.Struct):
    code: str
    game: str
    phase: str
    public: bool
    players: list[PlayerSummary]
    spectators: int = 0


class Statistics(msgspec.Struct):
    rooms: dict[str, int]
    """How many of each game are open, asleep or not."""
    sleeping: int
    searching: int
    moves: int
    ticks: int
    late_ticks: int


def summarise(game: str, record: RoomRecord, spectators: int = 0) -> RoomSummary:
    players = [
        PlayerSummary(seat.name, seat.account, seat.holder == "bot", seat.absence is None or seat.excuse == "http")
        for seat in record.seats
        if seat.holder != "nobody"
    ]
    return RoomSummary(record.code, game, record.phase, record.public, players, spectators)


def summarise_sleeping(stored: Iterable[tuple[str, bytes]], text: str) -> list[RoomSummary]:
    """Of these games and snapshots, the rooms that mention the text."""
    records = ((game, read_record(snapshot)) for game, snapshot in stored)
    return [summarise(game, record) for game, record in records if mentions(game, record, text)]


def mentions(game: str, record: RoomRecord, text: str) -> bool:
    """Whether the room's code, its game or a player's name has this text in it, in any case."""
    return text.casefold() in " ".join([record.code, game, *(seat.name for seat in record.seats)]).casefold()

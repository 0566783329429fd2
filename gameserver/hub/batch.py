"""What the hub wants stored, and what it gets back from storage."""

from collections.abc import Callable, Mapping

import msgspec

from gameserver.hub.milestones import Milestone
from gameserver.hub.recorded import Recorded
from gameserver.rooms.results import Result
from gameserver.rooms.stakes import StakeChange

Entry = tuple[int, int, bytes]
"""A line of the journal: the room's id, the command's number, and its time with the command."""


class StoredRoom(msgspec.Struct):
    id: int
    code: str
    game: str
    version: int
    saved_at: float
    snapshot: bytes
    aside_since: float | None = None
    aside_cause: str | None = None
    entries: list[bytes] = []
    """Those after the snapshot."""
    has_result: bool = False
    asleep: bool = False
    stopped_at: float | None = None
    """The time, on the room's own clock, up to which some server was running. All since then is an outage."""
    banned: list[int] = []
    """The accounts that are banned now, and may still hold a seat in it."""


class HeldSeat(msgspec.Struct, array_like=True):
    """A seat that an account holds, as it is stored."""

    code: str
    cut_off: bool
    alone: bool
    """No other account holds a seat in that room."""


class Closing(msgspec.Struct):
    room: int
    code: str
    at: float
    keep: bool
    """Whether its journal stays, for a replay."""
    was_set_aside: bool = False


class SetAside(msgspec.Struct):
    since: float
    cause: str


class RoomKey(msgspec.Struct):
    """Under which the operator has arranged a room."""

    key: str
    digest: bytes
    code: str


class Sleep(msgspec.Struct):
    game: str
    at: float
    wake_in: float
    """Seconds until the room's next timer."""
    to_act: list[int]
    """The accounts whose turn it is, unless the match is paused."""
    phase: str


class StandingRecord(msgspec.Struct):
    """What a game's standing room keeps from run to run."""

    last_run: int = 0
    code: str | None = None
    notes: bytes | None = None


class Farewell(msgspec.Struct):
    """The last document of a room for a player who was not connected as it ended or put them out."""

    account: int
    at: float
    render: Callable[[Mapping[int, float]], bytes]
    """Gives its JSON, from the changes of rating that storing the room's result has brought, by account."""


class RefusedWrite(msgspec.Struct):
    """The database would not take what a batch had for one room."""

    room: int
    code: str | None
    """None if the room was never stored."""
    cause: str


class Batch(msgspec.Struct):
    """All that must be committed, in one transaction, before the messages that came with it may leave.

    Every item starts with, or is keyed by, the id of its room.
    """

    opened: list[StoredRoom] = []
    keys: dict[int, RoomKey] = {}
    entries: list[Entry] = []
    snapshots: dict[int, tuple[int, float, bytes]] = {}
    """The number of the last command, the time and the snapshot."""
    openings: list[tuple[int, int, bytes]] = []
    """The number of the command that began a turn match, or came last before its migration, and the snapshot."""
    results: list[tuple[int, str, float, Result]] = []
    """The game, the time and the result."""
    forfeits: list[tuple[int, str, Result]] = []
    """The game, and how to rate a match that somebody has quit, and that has then closed with no result."""
    milestones: list[tuple[int, Milestone]] = []
    stakes: dict[int, dict[int, StakeChange]] = {}
    """By the stake's id. A change may be one that is already stored."""
    farewells: dict[int, list[Farewell]] = {}
    standing: dict[int, tuple[str, str, bytes | None]] = {}
    """For a run of a standing room: the game, the code and the notes of its schedule."""
    recorded: dict[int, list[Recorded]] = {}
    """It comes only with a snapshot of the room, or with its closing."""
    migrated: dict[int, int] = {}
    """The version of its game that the room has been carried over to."""
    seats: dict[int, dict[int, bool | None]] = {}
    """For each account whose seat has changed: whether it is cut off from it, or None if it holds it no more."""
    closed: list[Closing] = []
    sleeping: dict[int, Sleep | None] = {}
    """None for a room that has woken."""
    aside: dict[int, SetAside | None] = {}
    """None for a room that returns."""
    given: dict[int, tuple[str, int]] = {}
    """The room's code, and the node that it goes to."""

    def __bool__(self) -> bool:
        changes_a_room = self.entries or self.opened or self.snapshots or self.closed or self.standing
        beside_it = self.seats or self.sleeping or self.aside or self.stakes or self.given or self.farewells
        return bool(changes_a_room or beside_it)

    @property
    def has_only_entries(self) -> bool:
        return self == Batch(entries=self.entries)

    @property
    def finishers(self) -> set[int]:
        results = [result for *_, result in self.results] + [forfeit for *_, forfeit in self.forfeits]
        standings = (standing for result in results for standing in result.standings)
        return {standing.account for standing in standings if standing.account is not None}

    def by_room(self) -> dict[int, "Batch"]:
        parts: dict[int, Batch] = {}
        self._deal(lambda room: parts.setdefault(room, Batch()))
        return parts

    def without(self, rooms: set[int]) -> "Batch":
        kept, dropped = Batch(), Batch()
        self._deal(lambda room: dropped if room in rooms else kept)
        return kept

    def _deal(self, batch_for: Callable[[int], "Batch"]) -> None:
        for stored in self.opened:
            batch_for(stored.id).opened.append(stored)
        for closing in self.closed:
            batch_for(closing.room).closed.append(closing)
        for room, kept in self.standing.items():
            batch_for(room).standing[room] = kept
        for name in ("entries", "openings", "results", "forfeits", "milestones"):
            for item in getattr(self, name):
                getattr(batch_for(item[0]), name).append(item)
        for name in (
            "snapshots",
            "seats",
            "sleeping",
            "aside",
            "given",
            "stakes",
            "migrated",
            "farewells",
            "keys",
            "recorded",
        ):
            for room, value in getattr(self, name).items():
                getattr(batch_for(room), name)[room] = value

"""All that is stored of a room beside the game's state."""

from typing import Literal

import msgspec

from gameserver.engine.clock import MatchClock
from gameserver.rooms.commands import Timer
from gameserver.rooms.policy import Policy, RoomKind
from gameserver.rooms.seats import Seat

Phase = Literal["lobby", "playing", "finished", "closed"]


class RoomRecord(msgspec.Struct):
    """Add fields only with defaults. Times are wall times."""

    id: int
    code: str
    seed: bytes
    options: bytes
    kind: RoomKind
    """For telling clients and labelling results. What a room does is decided by its policy."""
    policy: Policy
    now: float
    """When the present command, or else the last one, ran."""
    invited: list[int] = []
    """The accounts for which seats are reserved."""
    declined: list[int] = []
    """Those that were invited, and left the lobby."""
    run: int | None = None
    """Its number, if this is a run of a standing room."""
    phase: Phase = "lobby"
    seats: list[Seat] = []
    seq: int = 0
    """How many commands have run."""
    timers: dict[Timer, float] = {}
    clock: MatchClock = msgspec.field(default_factory=MatchClock)
    started_at: float | None = None
    """It moves later by the length of each outage."""
    paused_by: int | None = None
    seconds_played: float | None = None
    """Set when the match gets its result. Unlike match time, it includes pauses."""

    @property
    def public(self) -> bool:
        return self.kind != "private"

"""All that is stored of a room beside the game's state."""

from typing import Literal

import msgspec

from gameserver.engine.clock import MatchClock
from gameserver.game.announcements import GameEvent
from gameserver.rooms.chat import StoredLine
from gameserver.rooms.commands import Timer
from gameserver.rooms.policy import RoomKind, RoomPolicy
from gameserver.rooms.reasons import Reason
from gameserver.rooms.seats import Seat
from gameserver.rooms.teams import Entrant

Phase = Literal["lobby", "playing", "finished", "closed"]


class RoomRecord(msgspec.Struct):
    """Add fields only with defaults. Times are wall times."""

    id: int
    code: str
    seed: bytes
    options: bytes
    kind: RoomKind
    """For telling clients and labelling results. What a room does is decided by its policy."""
    policy: RoomPolicy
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
    chats: int = 0
    """How many of those were `Chat`."""
    chat: list[StoredLine] = []
    timers: dict[Timer, float] = {}
    clock: MatchClock = msgspec.field(default_factory=MatchClock)
    started_at: float | None = None
    """It moves later by the length of each outage."""
    paused_by: int | None = None
    seconds_played: float | None = None
    """Set when the match gets its result. Unlike match time, it includes pauses."""
    kept_open_at: float | None = None
    """When a human last joined or moved."""
    open_until: float | None = None
    """The match time at which the turn that then began ends. Until then the room is not abandoned."""
    opening_events: list[GameEvent] = []
    """What the rules emitted as the match was set up, until its next command. A replay begins after that."""
    leader: int | None = None
    """The account that the lead has passed to. Otherwise the longest-standing player has it."""
    kicked: list[int] = []
    """The accounts that may not come back."""
    departed: dict[int, Reason] = {}
    """By account, why the latest of those whose seats no longer exist are out: of the lobby, or of the match before."""
    rematch_at_once: bool = False
    closed_because: Reason | None = None
    closed_for_rematch: bool = False
    party: list[int] = []
    """While the lobby searches for a public match together, the accounts with which it began."""
    found: str | None = None
    """The code of the match that the party has found, to which its players are on their way."""
    invited_teams: dict[int, int] = {}
    """By account, the teams that the operator has given."""
    entrants: list[Entrant] = []
    """Those whom matchmaking has invited, if they are to be split into teams when the match starts."""
    key: str | None = None
    """What the operator calls it, if they have arranged it."""
    arranged_for: list[tuple[int, str]] = []
    """The account and the name for each seat, as the operator gave them. A lobby forgets the seat of one who leaves."""

    @property
    def steps(self) -> int:
        """How many commands have run that could change the match."""
        return self.seq - self.chats

    @property
    def teams(self) -> list[int] | None:
        """Each seat's, once a match with teams has started."""
        return [seat.team for seat in self.seats if seat.team is not None] or None

    @property
    def is_arranged(self) -> bool:
        return self.key is not None

    @property
    def public(self) -> bool:
        return self.kind != "private"

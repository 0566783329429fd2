"""What a room is made of, and the commands that change it. All of it is stored: add fields only with defaults."""

from typing import Literal

import msgspec

Phase = Literal["lobby", "playing", "finished", "closed"]
Timer = Literal["join", "turn", "bot", "pause", "grace", "idle", "tick"]


class Seat(msgspec.Struct, eq=False):
    name: str
    account: int | None = None  # None for a bot that the leader added
    profile: bytes | None = None  # as it was when the player joined
    holder: Literal["player", "bot", "nobody"] = "player"
    present: bool = False  # a connection is bound to the seat
    remote: bool = False  # the player comes by a route of the game, with no connection to lose
    quit: bool = False  # the player left before earning a place
    missed: int = 0  # expired turns since the player's last action
    loadout: bytes | None = None
    level: str | None = None  # of a bot that is not the game's own


class RoomRecord(msgspec.Struct):
    id: int
    code: str
    seed: bytes
    options: bytes
    now: float  # when the last command ran
    public: bool = False
    matched: list[int] = []  # the accounts that may sit in a public room
    run: int | None = None  # its number, if this is a run of a standing room
    phase: Phase = "lobby"
    seats: list[Seat] = []
    seq: int = 0  # how many commands have run
    started_at: float | None = None
    timers: dict[Timer, float] = {}
    paused_by: int | None = None
    places: list[int | None] = []
    seconds_played: float = 0  # set at the end


class _Command(msgspec.Struct, array_like=True):
    pass


class Join(_Command, tag="join"):
    """Take a seat, or return to one."""

    account: int
    name: str
    profile: bytes | None
    remote: bool = False
    loadout: bytes | None = None


class Leave(_Command, tag="leave"):
    seat: int


class Drop(_Command, tag="drop"):
    """The seat's connection ended."""

    seat: int


class Start(_Command, tag="start"):
    seat: int


class AddBot(_Command, tag="add_bot"):
    seat: int
    loadout: bytes | None = None
    level: str | None = None


class Pause(_Command, tag="pause"):
    seat: int
    paused: bool


class Act(_Command, tag="act"):
    """A move, whether a player's or a bot's."""

    seat: int
    action: bytes


class Expire(_Command, tag="expire"):
    timer: Timer


class Resume(_Command, tag="resume"):
    """The server could not run the room for a while, so deadlines start again."""

    restarted: bool  # every connection was lost, through no fault of the players
    cut_off: list[int] = []  # the seats whose connections were lost with another node


class Cancel(_Command, tag="cancel"):
    pass


Command = Join | Leave | Drop | Start | AddBot | Pause | Act | Expire | Resume | Cancel

"""A run's state, as arrays with a row for each carpet, anomaly or coin. Stored: add fields only with defaults."""

import hashlib
import math
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from games.magcarp.worlds import TICK_MS, Config, WatchDelay, World

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

FULL_HEALTH = 100
NEVER = 2**62
DEFAULT_WATCH_DELAY = 60  # seconds


class Carpets(msgspec.Struct):
    """A seat's fleet is a run of `carpet_count` rows, in seat order. Times are milliseconds of the run."""

    position: Floats
    velocity: Floats
    thrust: Floats
    pull: Floats  # of the anomalies, in the last step
    health: Ints  # 0 while dead
    deaths: Ints
    purse: Ints  # the part of its team's gold that it gathered
    collected: Ints
    travelled: Floats
    revive_at: Ints
    shield_until: Ints
    shield_ready: Ints
    attack_ready: Ints

    def add(self, count: int) -> None:
        for name in self.__struct_fields__:
            rows = getattr(self, name)
            setattr(self, name, np.concatenate([rows, np.zeros((count, *rows.shape[1:]), rows.dtype)]))


class Anomalies(msgspec.Struct):
    serial: Ints
    position: Floats
    velocity: Floats
    core: Floats
    field: Floats
    strength: Floats  # positive attracts


class Coins(msgspec.Struct):
    """A fixed number of slots. An empty one has the value 0."""

    serial: Ints
    position: Floats
    value: Ints


class Team(msgspec.Struct):
    name: str
    gold: int = 0
    streak: int = 0  # kills since it last lost a carpet to a shot
    playing: bool = True


class State(msgspec.Struct, eq=False, weakref=True):
    world: World
    ticks: int  # how many the run lasts
    salt: int  # sets this run's anomaly ids apart from those of other runs
    carpets: Carpets
    anomalies: Anomalies
    coins: Coins
    standing: bool = False
    tick: int = 0
    serials: int = 0  # how many anomalies and coins have been born
    teams: list[Team] = []
    carpet_ids: list[str] = []
    votes: dict[int, str] = {}  # account to the world that it wants next
    thrust_ends: dict[int, int] = {}  # For each carpet whose order had `holdMs`, when its thrust ends.
    round: str | None = None  # The id of the contest's round that this run is.
    round_watch_delay: WatchDelay = None

    @property
    def config(self) -> Config:
        return self.world.config

    @property
    def now(self) -> int:
        return self.tick * TICK_MS

    @property
    def size(self) -> tuple[int, int]:
        return self.world.config.arena_width, self.world.config.arena_height

    @property
    def watch_delay(self) -> float:
        """The seconds by which watchers are behind. With infinity they see nothing until the run is over."""
        if self.config.rules == "open":
            return 0
        chosen = self.round_watch_delay, self.world.watch_delay, DEFAULT_WATCH_DELAY
        delay = next(delay for delay in chosen if delay is not None)
        return math.inf if delay == "end" else delay

    def fleet(self, seat: int) -> slice:
        count = self.world.config.carpet_count
        return slice(seat * count, (seat + 1) * count)

    def team_of(self, carpet: int) -> Team:
        return self.teams[carpet // self.world.config.carpet_count]

    def add_team(self, name: str) -> None:
        count = self.config.carpet_count
        self.teams.append(Team(name))
        self.carpet_ids += carpet_ids_of(name, count)
        self.carpets.add(count)

    def new_serials(self, count: int) -> Ints:
        self.serials += count
        return np.arange(self.serials - count + 1, self.serials + 1)


def carpet_ids_of(team_name: str, count: int) -> list[str]:
    """They come from the name, so a bot that keeps them flies on in the next run."""
    key = hashlib.blake2b(team_name.encode(), digest_size=16).hexdigest()
    return [f"{key}{index:08x}" for index in range(count)]


def empty_state(world: World, ticks: int, salt: int) -> State:
    def points(count: int = 0) -> Floats:
        return np.zeros((count, 2))

    def ints(count: int = 0) -> Ints:
        return np.zeros(count, np.int64)

    carpets = Carpets(
        *(points(), points(), points(), points()),
        ints(),
        ints(),
        ints(),
        ints(),
        np.zeros(0),
        ints(),
        ints(),
        ints(),
        ints(),
    )
    anomalies = Anomalies(ints(), points(), points(), np.zeros(0), np.zeros(0), np.zeros(0))
    slots = world.config.bounty_quota
    return State(world, ticks, salt, carpets, anomalies, Coins(ints(slots), points(slots), ints(slots)))


def _pack_array(array: NDArray[Any]) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _unpack_array(_kind: type, packed: Any) -> NDArray[Any]:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape).copy()


dump_state = msgspec.msgpack.Encoder(enc_hook=_pack_array).encode
load_state = msgspec.msgpack.Decoder(State, dec_hook=_unpack_array).decode

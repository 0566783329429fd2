"""What the world is made of, and what a player may send."""

import math
from typing import Annotated

import msgspec

from gameserver import Sync

SIDE = 4000  # The world is a square.
PELLETS = 2000
START_MASS, MAX_MASS = 25, 2500
# A blob eats another only if it is this many times as heavy.
EATING_RATIO = 1.25
# Pellets are kept by square patches of this side, so that a blob looks for food only in those that it touches.
PATCH = 200

Axis = Annotated[float, msgspec.Meta(ge=-1, le=1)]
# Clients get a position to a tenth, and draw a count without fractions.
Position = Annotated[float, Sync(step=0.1)]
Count = Annotated[int, Sync(blend="none")]


class Options(msgspec.Struct):
    seconds: Annotated[int, msgspec.Meta(ge=1, le=3600)] = 600


class Steer(msgspec.Struct):
    """The server refuses an input that is outside these bounds, so the rules never see one."""

    dx: Axis = 0
    dy: Axis = 0


class Pellet(msgspec.Struct, frozen=True):
    """It is frozen, so the server need not compare it with the tick before."""

    x: int
    y: int


class Blob(msgspec.Struct):
    id: int
    owner: int
    x: Position
    y: Position
    mass: Count = START_MASS

    @property
    def radius(self) -> float:
        return 4 * math.sqrt(self.mass)

    @property
    def speed(self) -> float:
        """How far one input moves it: from 10 when it is new, down to 4."""
        return 3 + 7 * math.sqrt(START_MASS / self.mass)

    @property
    def sight(self) -> float:
        return 360 + 2 * self.radius

    def distance_to(self, other: "Blob | Pellet") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def outweighs(self, other: "Blob") -> bool:
        return self.mass >= EATING_RATIO * other.mass


class Scoreboard(msgspec.Struct):
    """It has no `x` and `y`, so everybody sees it."""

    seconds_left: Count
    scores: dict[int, int] = {}  # By seat, for those who are playing.


class State(msgspec.Struct):
    scoreboard: Scoreboard
    blobs: dict[int, Blob] = {}  # By seat, for those who are playing.
    scores: dict[int, int] = {}  # By seat, the greatest mass that it has had. Those who leave keep theirs.
    patches: dict[tuple[int, int], dict[int, Pellet]] = {}  # By column and row, and then by the pellet's id.

    def patch_of(self, pellet: Pellet) -> dict[int, Pellet]:
        return self.patches.setdefault((pellet.x // PATCH, pellet.y // PATCH), {})

    def pellets_near(self, blob: Blob, reach: float) -> dict[int, Pellet]:
        columns = range(int(blob.x - reach) // PATCH, int(blob.x + reach) // PATCH + 1)
        rows = range(int(blob.y - reach) // PATCH, int(blob.y + reach) // PATCH + 1)
        patches = [self.patches.get((column, row), {}) for column in columns for row in rows]
        return {key: pellet for patch in patches for key, pellet in patch.items() if blob.distance_to(pellet) <= reach}

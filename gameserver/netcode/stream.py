"""What one connection has been sent, and how much of it is known to have arrived."""

from dataclasses import dataclass, field

from gameserver.netcode.shapes import Shape
from gameserver.netcode.world import Versions

# A new round trip has this weight in the average, as in TCP.
SMOOTHING = 0.125

Sight = frozenset[str] | None
"""The ids that a viewer may see; None is all of them."""


@dataclass(eq=False, slots=True)
class Picture:
    """What a client has after a snapshot. Clients that have the same share one, and so share the next encoding."""

    tick: int
    frame: Versions
    """The history's entry for the tick. Another takes its place if the world changes within the tick."""
    sight: Sight
    shapes: frozenset[Shape]
    """Those that the client has been told of."""


@dataclass(eq=False, slots=True)
class Stream:
    compact: bool = False
    """It gets the snapshots of protocol 2."""
    # For each tick, oldest first, this has the picture and when it was sent. One that was sent twice has no time.
    sent: dict[int, tuple[Picture, float | None]] = field(default_factory=dict)
    confirmed: Picture | None = None
    unconfirmed: int = 0  # how many were sent after that one
    rtt: float | None = None  # seconds from a snapshot to its confirmation
    revised: tuple[int, int] = (-1, 0)  # the last tick that was sent again with changes, and how often

    def revision_of(self, tick: int) -> int:
        return self.revised[1] if self.revised[0] == tick else 0

    def revise(self, tick: int) -> None:
        """The client may hold either picture of this tick, so neither can be a base until it has said which."""
        self.revised = tick, self.revision_of(tick) + 1
        self.sent.clear()
        self.confirmed, self.unconfirmed = None, 0

    def confirm(self, tick: int, now: float, revision: int = 0) -> None:
        sent = self.sent
        if tick not in sent or revision != self.revision_of(tick):
            return
        picture, sent_at = sent[tick]
        if picture is self.confirmed:
            return
        for earlier in list(sent):
            if earlier == tick:
                break
            del sent[earlier]
        self.confirmed, self.unconfirmed = picture, len(sent) - 1
        if sent_at is not None:
            sample = now - sent_at
            self.rtt = sample if self.rtt is None else self.rtt + (sample - self.rtt) * SMOOTHING

    def wants(self, tick: int, window: int) -> bool:
        """A client that has fallen a window behind gets one snapshot in each, so no backlog grows on the way."""
        return self.confirmed is None or self.unconfirmed < window or tick >= next(reversed(self.sent)) + window

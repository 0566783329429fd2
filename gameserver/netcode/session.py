"""A client's side of a realtime match, over any transport and on any clock."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gameserver.netcode.blend import Entities, Entity
from gameserver.netcode.inputs import MAX_QUEUED
from gameserver.netcode.link import Link, Transport
from gameserver.netcode.prediction import MOST_PENDING, Prediction, Step
from gameserver.netcode.replica import Replica

PING_SECONDS = 1
CONFIRM_SECONDS = 0.2  # a frame for every snapshot would cost the server as much as the inputs do
LOST_SECONDS = 0.4  # beyond the round trip and the queue, after which an input that was not applied never will be
SMOOTHING = 0.125  # the weight of a new sample, as in TCP
RESYNC_SECONDS = 0.5  # a snapshot this far from its due time resets the clock: the match stood still


@dataclass
class Stats:
    inputs: int = 0
    snapshots: int = 0
    full_snapshots: int = 0
    dropped_snapshots: int = 0
    last_send_ok: bool = True


class Netcode:
    def __init__(self, transport: Transport, clock: Callable[[], float]) -> None:
        self.transport = transport
        self.replica = Replica()
        self.prediction: Prediction | None = None
        self.stats = Stats()
        self.rtt: float | None = None
        """Milliseconds, smoothed. None until a ping is answered."""
        self.seat: int | None = None
        self.paused = False
        self.tick_seconds = 0.05
        self.interpolation_ticks = 2.0
        """How far behind the newest snapshot others are shown."""
        self._clock = clock
        self._seq = 0
        self._sent_at: deque[float] = deque(maxlen=MOST_PENDING)  # of the latest inputs
        self._pinged_at: float | None = None
        self._epoch: float | None = None  # when tick 0 would have arrived
        self._shown: float | None = None
        self._own: str | None = None
        self._choose: Callable[[Entity], bool] = lambda entity: True

    def begin(self, seat: int | None, tick_seconds: float) -> None:
        """A match begins, or begins again after a reconnection."""
        self.seat, self.tick_seconds, self.replica, self.paused = seat, tick_seconds, Replica(), False
        self._epoch = self._shown = self._own = None
        if isinstance(self.transport, Link):
            self.transport.forget()
        if self.prediction is not None:
            self.prediction.reset()

    def notice(self, update: Mapping[str, Any]) -> None:
        """Take what concerns the stream from a `game_update`."""
        if "tick_seconds" in update:
            self.begin(update["seat"], update["tick_seconds"])
        self.paused = update.get("paused", self.paused)

    def predict(self, step: Step, choose: Callable[[Entity], bool] = lambda entity: True) -> Prediction:
        """Predict the entity with the lowest id that this seat owns and that `choose` accepts."""
        self.prediction, self._choose = Prediction(step), choose
        self._reconcile()
        return self.prediction

    def simulate(self, **conditions: Any) -> Link:
        """Put a `Link` with these conditions in the way, in place of any earlier one."""
        inner = self.transport.inner if isinstance(self.transport, Link) else self.transport
        link = self.transport = Link(inner, self._clock, **conditions)
        return link

    def send_input(self, **fields: Any) -> int:
        """Send one for each tick. Gives its number. During a pause nothing is sent."""
        if self.paused:
            return self._seq
        self._seq += 1
        self._sent_at.append(self._clock())
        sent = {**fields, "seq": self._seq}
        if self.prediction is not None:
            self.prediction.apply(sent)
        self.stats.inputs += 1
        seen = self.replica.tick if self._shown is None else round(self._shown, 3)
        self._send("input", sent if seen is None else {**sent, "seen": seen})
        return self._seq

    def update(self) -> None:
        """Take in what has arrived. Call it in every frame."""
        now, before, whole = self._clock(), self.replica.tick, self.stats.full_snapshots
        for event, data in self.transport.poll():
            if event == "snapshot":
                self._take(data, now)
            elif event == "pong":
                sample = 1000 * (now - data)
                self.rtt = sample if self.rtt is None else self.rtt + (sample - self.rtt) * SMOOTHING
        if (tick := self.replica.tick) is not None and tick != before:
            every = max(1, round(CONFIRM_SECONDS / self.tick_seconds))  # so all confirm the same ticks
            if before is None or self.stats.full_snapshots != whole or tick // every != before // every:
                self._send("confirm", tick)
            self._reconcile()
        if self._pinged_at is None or now >= self._pinged_at + PING_SECONDS:
            self._pinged_at = now
            self._send("ping", now)

    def entities(self) -> Entities:
        """What to draw now: others a little in the past and between two snapshots, yours as predicted."""
        if self._epoch is None or self.replica.tick is None:
            return {}
        moment = (self._clock() - self._epoch) / self.tick_seconds - self.interpolation_ticks
        moment = max(0, moment, self._shown or 0) if self.interpolation_ticks else self.replica.tick
        self._shown = min(moment, self.replica.tick)
        shown = self.replica.at(self._shown, self.seat)
        if self._own is not None and self.prediction is not None and self.prediction.state is not None:
            shown[self._own] = self.prediction.state
        return shown

    def _take(self, snapshot: dict[str, Any], now: float) -> None:
        if not self.replica.apply(snapshot):
            self.stats.dropped_snapshots += 1
            return
        self.stats.snapshots += 1
        self.stats.full_snapshots += snapshot["base"] is None
        epoch = now - snapshot["tick"] * self.tick_seconds
        if self._epoch is None or abs(epoch - self._epoch) > RESYNC_SECONDS:
            self._epoch = epoch
        self._epoch += (epoch - self._epoch) * SMOOTHING

    def _reconcile(self) -> None:
        if (prediction := self.prediction) is None or self.seat is None:
            return
        entities = self.replica.confirmed
        mine = (key for key, entity in entities.items() if entity.get("owner") == self.seat and self._choose(entity))
        own = min(mine, key=lambda key: (len(key), key), default=None)
        if own != self._own:  # another entity is no correction, and nothing to glide from
            self._own, prediction.state = own, None
            prediction.reset_visual()
        overdue = (
            self._clock()
            - (2000 if self.rtt is None else self.rtt) / 1000
            - LOST_SECONDS
            - MAX_QUEUED * self.tick_seconds
        )
        settled = self._seq - sum(sent > overdue for sent in self._sent_at)
        prediction.reconcile(None if own is None else entities[own], max(self.replica.seq, settled))

    def _send(self, event: str, data: object) -> None:
        self.stats.last_send_ok = self.transport.send(event, data)

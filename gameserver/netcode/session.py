"""A client's side of a realtime match, over any transport and on any clock."""

import logging
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from gameserver.game.refusals import Rejected
from gameserver.netcode.blend import Entities, Entity
from gameserver.netcode.inputs import MAX_QUEUED
from gameserver.netcode.link import Link, Transport
from gameserver.netcode.prediction import MAX_PENDING, Prediction, Step
from gameserver.netcode.replica import Replica, Snapshot, read_header

PING_SECONDS = 1
# Confirming every snapshot would cost the server as much as the inputs do.
CONFIRM_SECONDS = 0.2
# An input counts as lost if it is still not applied this long after the round trip and the server's queue.
LOST_SECONDS = 0.4
# The weight of a new sample in a running average, as in TCP.
SMOOTHING = 0.125
# A snapshot this far from its due time shows that the match stood still, and resets the clock.
RESYNC_SECONDS = 0.5
MAX_REFUSALS = 64

log = logging.getLogger(__name__)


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
        self.refusals: deque[Rejected] = deque(maxlen=MAX_REFUSALS)
        """Those of the latest inputs that the server has refused."""
        self._clock = clock
        self._seq = 0
        self._sent_at: deque[float] = deque(maxlen=MAX_PENDING)  # of the latest inputs
        self._pinged_at: float | None = None
        # The time at which the snapshot of tick 0 would have arrived.
        self._epoch: float | None = None
        self._shown_tick: float | None = None
        self._own_id: str | None = None
        self._choose: Callable[[Entity], bool] = lambda entity: True

    def begin(self, seat: int | None, tick_seconds: float) -> None:
        """A match begins, or begins again after a reconnection."""
        self.seat, self.tick_seconds, self.replica, self.paused = seat, tick_seconds, Replica(), False
        self._epoch = self._shown_tick = self._own_id = None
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
        """Wrap the transport in a `Link` with these conditions, in place of any earlier one."""
        inner = self.transport.inner if isinstance(self.transport, Link) else self.transport
        link = self.transport = Link(inner, self._clock, **conditions)
        return link

    def send_input(self, value: msgspec.Struct | None = None, /, **fields: Any) -> int:
        """Send the game's input, or its fields, once a tick. Returns its number. During a pause nothing is sent."""
        if value is not None:
            fields = msgspec.to_builtins(value, str_keys=True) | fields
        if self.paused:
            return self._seq
        self._seq += 1
        self._sent_at.append(self._clock())
        sent = {**fields, "seq": self._seq}
        if self.prediction is not None:
            self.prediction.apply(sent)
        self.stats.inputs += 1
        seen = self.replica.tick if self._shown_tick is None else round(self._shown_tick, 3)
        self._send("input", sent if seen is None else {**sent, "seen": seen})
        return self._seq

    def note_refusal(self, refusal: Rejected) -> None:
        """The server has refused an input. A mistake repeats in every tick, so it is logged only when it is new."""
        if all(earlier.code != refusal.code for earlier in self.refusals):
            log.warning("The server refused an input (%s): %s", refusal.code, refusal)
        self.refusals.append(refusal)

    def update(self) -> None:
        """Take in what has arrived. Call it in every frame."""
        now = self._clock()
        tick_before = self.replica.tick
        snapshots_before, is_awaited = self.stats.snapshots, False
        for event, data in self.transport.poll():
            if event == "snapshot":
                is_awaited |= self._take_snapshot(data, now)
            elif event == "pong":
                sample = 1000 * (now - data)
                self.rtt = sample if self.rtt is None else self.rtt + (sample - self.rtt) * SMOOTHING
        tick, revision = self.replica.tick, self.replica.revision
        if tick is not None:
            # All clients confirm the same ticks, so that the server can encode one delta for them all.
            period = max(1, round(CONFIRM_SECONDS / self.tick_seconds))
            new_period = tick_before is None or tick // period != tick_before // period
            if new_period or is_awaited:
                self._send("confirm", {"tick": tick, "revision": revision} if revision else tick)
        if self.stats.snapshots != snapshots_before:
            self._reconcile()
        if self._pinged_at is None or now >= self._pinged_at + PING_SECONDS:
            self._pinged_at = now
            self._send("ping", now)

    def entities(self) -> Entities:
        """What to draw now: others a little in the past and between two snapshots, yours as predicted."""
        if self._epoch is None or self.replica.tick is None:
            return {}
        moment = (self._clock() - self._epoch) / self.tick_seconds - self.interpolation_ticks
        moment = max(0, moment, self._shown_tick or 0) if self.interpolation_ticks else self.replica.tick
        self._shown_tick = min(moment, self.replica.tick)
        shown = self.replica.at(self._shown_tick, self.seat)
        if self._own_id is not None and self.prediction is not None and self.prediction.state is not None:
            shown[self._own_id] = self.prediction.state
        return shown

    def _take_snapshot(self, snapshot: Snapshot, now: float) -> bool:
        """Tell whether the server waits for a confirmation. It sends whole snapshots until it has one."""
        tick, base, _, _ = read_header(snapshot)
        if not self.replica.apply(snapshot):
            self.stats.dropped_snapshots += 1
            return base is None and tick == self.replica.tick
        self.stats.snapshots += 1
        if base is None:
            self.stats.full_snapshots += 1
        epoch = now - tick * self.tick_seconds
        if self._epoch is None or abs(epoch - self._epoch) > RESYNC_SECONDS:
            self._epoch = epoch
        self._epoch += (epoch - self._epoch) * SMOOTHING
        return base is None

    def _reconcile(self) -> None:
        prediction = self.prediction
        if prediction is None or self.seat is None:
            return
        entities = self.replica.confirmed
        mine = (key for key, entity in entities.items() if entity.get("owner") == self.seat and self._choose(entity))
        own = min(mine, key=lambda key: (len(key), key), default=None)
        if own != self._own_id:
            # A change of entity is not a correction, and the picture must not glide from the old one.
            self._own_id, prediction.state = own, None
            prediction.reset_visual()
        prediction.shape = self.replica.shape_of(own)
        round_trip_seconds = (2000 if self.rtt is None else self.rtt) / 1000
        overdue = self._clock() - round_trip_seconds - LOST_SECONDS - MAX_QUEUED * self.tick_seconds
        # Inputs up to this number have been applied or lost, so they are not replayed.
        settled = self._seq - sum(sent > overdue for sent in self._sent_at)
        prediction.reconcile(None if own is None else entities[own], max(self.replica.seq, settled))

    def _send(self, event: str, data: object) -> None:
        self.stats.last_send_ok = self.transport.send(event, data)

"""Sends a realtime room's snapshots to the viewers of one protocol."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.session import Session
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.netcode.history import History
from gameserver.netcode.stream import Sight

# While the clock stands still, no tick makes up for a lost snapshot. So the last one is sent again after each of these
# waits, in seconds, until it is confirmed.
REPEAT_WAITS = [0.2] * 25 + [2.0] * 150

Viewer = tuple[int | None, Session]
"""A seat, or None for a spectator, and one of its connections."""
Source = tuple[History, Sight]
"""What a viewer's snapshot is made from."""


class Snapshots:
    """A channel passes its room's steps on to it."""

    __slots__ = ("_hosted", "_hub", "_outbox", "_prepared", "_repeats", "_viewers")

    def __init__(self, hub: Hub, outbox: Outbox, hosted: HostedRoom, viewers: Callable[[], Sequence[Viewer]]) -> None:
        self._hub = hub
        self._outbox = outbox
        self._hosted = hosted
        self._viewers = viewers
        self._prepared: list[tuple[Session, bytes]] = []
        self._repeats = 0

    def prepare_tick(self) -> None:
        """Each viewer gets the present tick, from what it has confirmed. One that has fallen behind must wait."""
        room, viewers = self._hosted.room, self._viewers()
        engine = room.match.ticks
        self._prepared = self._write(viewers, room.record.now, ticking=self._is_ticking())
        # The other protocol's viewers may need older ticks than these do.
        if not engine.game.rewind_seconds and sum(each.keeps_awake for each in self._hosted.observers.all) == 1:
            engine.history.trim([session.stream for _, session in viewers if session.stream is not None])

    def commit(self) -> None:
        prepared, self._prepared = self._prepared, []
        if self._is_ticking():
            self._outbox.send_droppable("snapshot", prepared)
            return
        for session, snapshot in prepared:
            self._outbox.send(session, "snapshot", snapshot)
        self._begin_repeats(self._hosted.room.record.now)

    def roll_back(self) -> None:
        """The world goes back to its checkpoint, which is a change too."""
        self._prepared = []
        self._begin_repeats(self._hosted.room.record.now)

    def greet(self, viewer: int | None, session: Session, now: float) -> None:
        """The first snapshot cannot wait for a tick, since the room may be paused or finished."""

        def show() -> None:
            # If the game fails here, the next tick meets the same fault, and deals with it.
            with suppress(Exception):
                if not self._is_ticking():
                    self._hosted.room.match.ticks.record_entities(again=True)
                for _, snapshot in self._write([(viewer, session)], now, ticking=False):
                    self._outbox.send(session, "snapshot", snapshot)

        if self._hosted.room.record.started_at is not None:
            self._hub.inspect(self._hosted, "a snapshot", show, now)
            self._begin_repeats(now)

    def _is_ticking(self) -> bool:
        return "tick" in self._hosted.room.record.timers

    def _begin_repeats(self, now: float) -> None:
        self._repeats = 0
        self._hub.call_at(now + REPEAT_WAITS[0], self._repeat)

    def _repeat(self, now: float) -> None:
        hosted = self._hosted
        if not hosted.is_open or self._is_ticking() or hosted.room.record.started_at is None:
            return
        # The hub has logged the game's error, and the next step of the room brings another try.
        with suppress(Rejected):
            snapshots = self._hub.inspect(hosted, "a snapshot", lambda: self._write_unconfirmed(now), now)
            self._outbox.send_droppable("snapshot", snapshots)
            self._repeats += 1
            if snapshots and self._repeats < len(REPEAT_WAITS):
                self._hub.call_at(now + REPEAT_WAITS[self._repeats], self._repeat)

    def _write_unconfirmed(self, now: float) -> list[tuple[Session, bytes]]:
        engine = self._hosted.room.match.ticks
        if not (viewers := self._viewers()):
            return []
        engine.record_entities(again=True)
        behind = []
        sources: dict[int | None, Source] = {}
        for viewer, session in viewers:
            if viewer not in sources:
                sources[viewer] = self._source(viewer)
            history, sight = sources[viewer]
            if not history.is_confirmed(session.open_stream(), sight):
                behind.append((viewer, session))
        return self._write(behind, now, ticking=False)

    def _write(self, viewers: Sequence[Viewer], now: float, *, ticking: bool) -> list[tuple[Session, bytes]]:
        engine = self._hosted.room.match.ticks
        tick, window, inputs = engine.counters.tick, engine.window, engine.inputs
        sources: dict[int | None, Source] = {}
        snapshots = []
        for viewer, session in viewers:
            stream = session.stream or session.open_stream()
            if stream.unconfirmed >= window and ticking and not stream.wants(tick, window):
                continue
            if viewer not in sources:
                sources[viewer] = self._source(viewer)
            history, sight = sources[viewer]
            seq = 0 if viewer is None else inputs[viewer].applied
            snapshots.append((session, history.snapshot(stream, sight, seq, now)))
        return snapshots

    def _source(self, viewer: int | None) -> Source:
        """Every snapshot comes from here, so nobody without a seat gets past the spectators' delay."""
        engine = self._hosted.room.match.ticks
        if viewer is None and (delayed := engine.delayed_history(again=not self._is_ticking())) is not None:
            return delayed, None
        if engine.history.tick != engine.counters.tick:
            engine.record_entities()
        return engine.history, engine.sight(viewer) if engine.limits_sight else None

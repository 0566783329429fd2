"""The `snapshot` messages of a realtime room, which are the same in both protocols."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.session import Session
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.netcode.history import Sight
from gameserver.rooms.room import Room


def tick_snapshots(hosted: HostedRoom, viewers: Sequence[tuple[int | None, Session]]) -> list[tuple[Session, bytes]]:
    room, engine = hosted.room, hosted.room.match.ticks
    snapshots = _snapshots(room, viewers, room.record.now)
    # The other protocol's viewers may need older ticks than these do.
    if not engine.game.rewind_seconds and len(hosted.observers.all) == 1:
        engine.history.trim([session.stream for _, session in viewers if session.stream is not None])
    return snapshots


def send_snapshots(outbox: Outbox, hosted: HostedRoom, snapshots: list[tuple[Session, bytes]]) -> None:
    # When the clock has stopped, no snapshot will follow these, so they must arrive.
    if "tick" in hosted.room.record.timers:
        outbox.send_droppable("snapshot", snapshots)
    else:
        for session, snapshot in snapshots:
            outbox.send(session, "snapshot", snapshot)


def first_snapshot(
    hub: Hub, outbox: Outbox, hosted: HostedRoom, viewer: int | None, session: Session, now: float
) -> None:
    """It cannot wait for a tick, since the room may be paused or finished."""

    def show() -> None:
        # If the game fails here, the next tick meets the same fault, and deals with it.
        with suppress(Exception):
            for _, snapshot in _snapshots(hosted.room, [(viewer, session)], now):
                outbox.send(session, "snapshot", snapshot)

    if hosted.plugin.realtime and hosted.room.record.started_at is not None:
        hub.inspect(hosted, "a snapshot", show, now)


def _snapshots(room: Room, viewers: Iterable[tuple[int | None, Session]], now: float) -> list[tuple[Session, bytes]]:
    """The present tick for each viewer, from what it has confirmed. One that has fallen behind must wait."""
    engine = room.match.ticks
    history, tick, window = engine.history, engine.counters.tick, engine.window
    ticking = "tick" in room.record.timers
    sights: dict[int | None, Sight] = {}
    snapshots = []
    sight: Sight = None
    for viewer, session in viewers:
        stream = session.stream or session.open_stream()
        if ticking and stream.unconfirmed >= window and not stream.wants(tick, window):
            continue
        if history.tick != tick:
            engine.record_entities()
        if engine.limits_sight:
            if viewer not in sights:
                sights[viewer] = engine.sight(viewer)
            sight = sights[viewer]
        seq = 0 if viewer is None else engine.inputs[viewer].applied
        snapshots.append((session, history.snapshot(stream, sight, seq, now)))
    return snapshots

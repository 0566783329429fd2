"""The events of a realtime room that concern only the connection. They are the same in both protocols."""

from collections.abc import Sequence
from typing import Annotated, cast

import msgspec

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.seating import room_of, seat_of
from gameserver.adapters.session import Session
from gameserver.game.actions import Action, ActionReader, tag_of
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub


class Input(Action, tag="input"):
    """Beside its number, an input has the fields of the game's own type."""

    seq: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    seen: Annotated[float, msgspec.Meta(ge=0, lt=2**53)] | None = None


class Confirm(Action, tag="confirm"):
    """Names a snapshot that you have, so that later ones may build on it."""

    tick: int
    revision: int = 0


class Ping(Action, tag="ping"):
    """Any number, which comes back in `pong`."""

    time: int | float


_KINDS: list[type[Action]] = [Input, Confirm, Ping]
STREAM_READERS = {tag_of(kind): ActionReader(kind, bare=["tick", "time"]) for kind in _KINDS}


def take_input(hub: Hub, session: Session, hosted: HostedRoom, arguments: Sequence[object], now: float) -> None:
    try:
        # An input is one object. Anything else takes the reader's longer way, to its refusal.
        is_object = len(arguments) == 1 and type(arguments[0]) is dict
        numbered = (
            msgspec.convert(arguments[0], Input) if is_object else cast(Input, STREAM_READERS["input"].read(arguments))
        )
        seat = seat_of(session, hosted)
        sent = msgspec.convert(arguments[0], hosted.plugin.move_type, str_keys=True)
    except msgspec.ValidationError as error:
        raise Rejected("bad_argument", event="input", cause=error) from None
    hub.submit_input(hosted, seat, sent, (numbered.seq, numbered.seen, session.stream), now)


def take_other_event(outbox: Outbox, session: Session, event: str, arguments: Sequence[object], now: float) -> None:
    """Any of `STREAM_READERS` but an input for a realtime room."""
    if event == "ping":
        ping = cast(Ping, STREAM_READERS[event].read(arguments))
        outbox.send_droppable("pong", [(session, msgspec.json.encode(ping.time))])
        return
    if not room_of(session).plugin.realtime:
        raise Rejected("unknown_event", event=event)
    confirm = cast(Confirm, STREAM_READERS[event].read(arguments))
    if session.stream is not None:
        session.stream.confirm(confirm.tick, now, confirm.revision)

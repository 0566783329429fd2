"""What the routes of HTTP play take and give. A room's routes answer with protocol 2's `Document`."""

from typing import Annotated, Literal

import msgspec

from gameserver.adapters.notices import Notice
from gameserver.adapters.protocol2 import requests
from gameserver.adapters.protocol2.messages import Document

MAX_WAIT_SECONDS = 50

Phase = Literal["lobby", "playing", "finished"]


def _without_room(request: type[requests.RoomRequest]) -> type[msgspec.Struct]:
    fields = [
        (field.name, field.type) if field.required else (field.name, field.type, field.default)
        for field in msgspec.structs.fields(request)
        if field.name != "room"
    ]
    name, namespace = f"{request.__name__}Body", {"__doc__": request.__doc__}
    return msgspec.defstruct(name, fields, namespace=namespace, kw_only=True, forbid_unknown_fields=True)


EVENT_BODIES = {event: _without_room(request) for event, request in requests.ROOM_EVENTS.items()}
"""By event, the body of `POST /api/rooms/CODE/EVENT`. The path names the room, so the body need not."""


class Done(msgspec.Struct):
    pass


class Queued(msgspec.Struct):
    queued: bool


class OwnRoom(msgspec.Struct):
    room: str
    game: str
    phase: Phase
    your_turn: bool


class OwnRooms(msgspec.Struct):
    rooms: list[OwnRoom]


class TurnsQuery(msgspec.Struct):
    wait: Annotated[float, msgspec.Meta(ge=0, le=MAX_WAIT_SECONDS)] = 0


class Turns(msgspec.Struct):
    """`notices` has the announcement and your mute, and is left out if there is neither."""

    turns: list[Document]
    notices: list[Notice] = []

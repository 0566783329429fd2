"""The events of each protocol. Those from the client come from the adapters' own tables."""

from collections.abc import Mapping
from typing import NamedTuple

from gameserver.adapters.notices import Notice
from gameserver.adapters.protocol1 import messages as messages1
from gameserver.adapters.protocol1.requests import READERS
from gameserver.adapters.protocol2 import messages as messages2
from gameserver.adapters.protocol2.requests import EVENTS
from gameserver.transports.play_bodies import Done
from gameserver.transports.specifications import shapes


class ServerEvent(NamedTuple):
    about: str
    data: tuple[object, ...] = (None,)
    """The types that it may have. None stands for no argument."""


class Protocol(NamedTuple):
    number: int
    about: str
    auth: type
    connect_error: type
    requests: Mapping[str, object]
    """By event, its Struct, or its `ActionReader` if an argument may travel bare."""
    answers: Mapping[str, type]
    """The acknowledgements that carry something."""
    success: type | None
    """Every other acknowledgement that is no refusal."""
    refusal: type
    server_events: Mapping[str, ServerEvent]


_IN_BOTH = {
    "pong": ServerEvent("The number that `ping` brought.", (float,)),
    "notice": ServerEvent("The operator has done something to you, or has an announcement for all.", (Notice,)),
    "restarting": ServerEvent("The server is stopping. Reconnect, and join again."),
}

PROTOCOL_1 = Protocol(
    number=1,
    about="A socket whose `auth` has no `protocol`. It is in one room at a time.",
    auth=shapes.Auth1,
    connect_error=shapes.ConnectError1,
    requests=READERS,
    answers={"get_room": messages1.RoomDescription, "get_actions": messages1.Actions},
    success=None,
    refusal=messages1.Refusal,
    server_events={
        "create_game": ServerEvent("Your room is open.", (messages1.RoomCode,)),
        "found_game": ServerEvent("You are matched: answer with `join`.", (messages1.RoomCode,)),
        "stop_searching": ServerEvent("You left the queue, or another socket of yours took your place in it."),
        "users_waiting": ServerEvent("The count of seats changed, bots included.", (int,)),
        "game_owner": ServerEvent("You became the leader."),
        "chat": ServerEvent("A line of a player, or of the server.", (messages1.ChatLine,)),
        "start_game": ServerEvent("The match began, or you returned to it. A full `game_update` follows."),
        "game_update": ServerEvent("Something that you can see changed.", (messages1.GameUpdate,)),
        "game_event": ServerEvent("The game tells of something that is not state.", (messages1.GameEvent,)),
        "game_ended": ServerEvent("It follows the last `game_update`.", (messages1.Ending,)),
        "game_cancelled": ServerEvent("You are out of the room with no result."),
        "replaced": ServerEvent("Another socket of your account has the seat now."),
        "snapshot": ServerEvent("One tick of a realtime room.", (shapes.Snapshot,)),
        **_IN_BOTH,
    },
)

PROTOCOL_2 = Protocol(
    number=2,
    about="A socket whose `auth` has `protocol: 2`. It may be in many rooms, and each room is one document.",
    auth=shapes.Auth2,
    connect_error=shapes.ConnectError2,
    requests=EVENTS,
    answers={"create_game": shapes.Created, "get_room": messages2.Document, "get_actions": messages1.Actions},
    success=Done,
    refusal=messages2.Refusal,
    server_events={
        "room": ServerEvent("A room's document, or its changes.", (messages2.Document, shapes.DocumentChange)),
        "chat": ServerEvent("A line of a player, or of the game.", (messages2.ChatMessage,)),
        "game_event": ServerEvent("The game tells of something that is not state.", (messages2.GameEventMessage,)),
        "stop_searching": ServerEvent(
            "Another search of yours has taken this one's place, or the seat that was found could not be taken.",
            (Done, messages2.Refusal),
        ),
        "input_refused": ServerEvent("The refusal of an `input`.", (messages2.Refusal,)),
        "snapshot": ServerEvent("One tick of a realtime room.", (shapes.CompactSnapshot,)),
        **_IN_BOTH,
    },
)

"""The events that clients send, and that HTTP callers post. Each takes one object."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from gameserver.game.refusals import Rejected

MAX_ID_CHARACTERS = 64


class Request(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, gc=False):
    pass


class GameChoice(Request):
    game: str | None = None
    options: dict[str, Any] | None = None
    loadout: dict[str, Any] | None = None


class CreateGame(GameChoice):
    """Opens a private room, with you as its leader."""


class SearchGame(GameChoice):
    """Queues for a public match. You are seated with no `join`."""


class StopSearching(Request):
    """Leaves the queue."""


class RoomRequest(Request):
    room: str


class Join(RoomRequest):
    """Takes a seat, or returns to yours. With `returning` it only returns, and so never takes a stake."""

    loadout: dict[str, Any] | None = None
    returning: bool = False


class Watch(RoomRequest):
    """Follows the room as a spectator."""


class Unwatch(RoomRequest):
    """Stops watching the room."""


class Leave(RoomRequest):
    """Gives up the seat for good."""


class GetRoom(RoomRequest):
    """Is answered with the whole document."""


class GetActions(RoomRequest):
    """Is answered with all your legal moves."""


class Act(RoomRequest):
    """A move. It has the `prompt` that it answers, or if it needs no turn the `match` and an `id` of your choosing."""

    action: dict[str, Any]
    prompt: str | None = None
    match: str | None = None
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID_CHARACTERS)] | int | None = None


class Chat(RoomRequest):
    """A line for those who may hear you."""

    text: str


class PauseGame(RoomRequest):
    """Begins a pause, or ends your own."""

    paused: bool


class StartGame(RoomRequest):
    """The leader starts the match, or a rematch with those who have asked so far."""


class AddBot(RoomRequest):
    """The leader seats the game's own bot, or a search bot of that level."""

    level: str | None = None
    loadout: dict[str, Any] | None = None


class Ready(RoomRequest):
    """A mark that all can see. It does not bind the leader."""

    ready: bool


class Kick(RoomRequest):
    """The leader removes a bot, or a player who cannot come back."""

    name: str


class SetOptions(RoomRequest):
    """The leader replaces the room's options."""

    options: dict[str, Any]


class SetLoadout(RoomRequest):
    """Replaces your own loadout."""

    loadout: dict[str, Any] | None


class SetTeam(RoomRequest):
    """Chooses your team, or with null leaves it to the server."""

    team: int | None


class Rematch(RoomRequest):
    """Asks to play again under the same code."""


class SearchTogether(RoomRequest):
    """The leader queues the whole lobby for a public match. With `searching: false`, any of its players stops that."""

    searching: bool = True


ROOM_EVENTS: dict[str, type[RoomRequest]] = {
    "join": Join,
    "watch": Watch,
    "unwatch": Unwatch,
    "leave": Leave,
    "get_room": GetRoom,
    "get_actions": GetActions,
    "act": Act,
    "chat": Chat,
    "pause_game": PauseGame,
    "start_game": StartGame,
    "add_bot": AddBot,
    "ready": Ready,
    "kick": Kick,
    "set_options": SetOptions,
    "set_loadout": SetLoadout,
    "set_team": SetTeam,
    "rematch": Rematch,
    "search_together": SearchTogether,
}
EVENTS: dict[str, type[Request]] = {
    "create_game": CreateGame,
    "search_game": SearchGame,
    "stop_searching": StopSearching,
    **ROOM_EVENTS,
}


def read(event: str, arguments: Sequence[object]) -> Request:
    """Raises `Rejected`. No argument, or null, counts as an empty object."""
    kind = EVENTS.get(event)
    if kind is None:
        raise Rejected("unknown_event", event=event[:40])
    if len(arguments) > 1:
        raise Rejected("bad_argument", event=event, cause=f"expected one object, got {len(arguments)} arguments")
    try:
        return msgspec.convert({} if not arguments or arguments[0] is None else arguments[0], kind)
    except msgspec.ValidationError as error:
        raise Rejected("bad_argument", event=event, cause=str(error)) from None

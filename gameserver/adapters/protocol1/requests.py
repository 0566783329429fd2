"""The events that clients send to the core, whatever the game."""

from typing import Any

from gameserver.game.actions import Action, ActionReader, tag_of


class GameChoice(Action):
    game: str | None = None
    options: dict[str, Any] | None = None
    loadout: dict[str, Any] | None = None


class CreateGame(GameChoice, tag="create_game"):
    """Opens a private room, with you as its leader. The event `create_game` brings its code."""


class SearchGame(GameChoice, tag="search_game"):
    """Queues for a public match. Answer `found_game` with `join`."""


class StopSearching(Action, tag="stop_searching"):
    """Leaves the queue."""


class JoinRoom(Action, tag="join"):
    """Takes a seat, or returns to yours."""

    code: str
    loadout: dict[str, Any] | None = None


class WatchRoom(Action, tag="watch"):
    """Follows the room as a spectator."""

    code: str


class LeaveRoom(Action, tag="leave"):
    """Gives up the seat for good, or stops watching."""


class GetRoom(Action, tag="get_room"):
    """Is answered with the room and its players."""


class GetActions(Action, tag="get_actions"):
    """Is answered with your legal moves."""


class StartGame(Action, tag="start_game"):
    """The leader starts the match."""


class InviteBot(Action, tag="add_bot"):
    """The leader seats the game's own bot, or a search bot of that level."""

    level: str | None = None
    loadout: dict[str, Any] | None = None


class PauseGame(Action, tag="pause_game"):
    """Begins a pause, or ends your own."""

    paused: bool


class Chat(Action, tag="chat"):
    """A line for those who may hear you."""

    msg: str


_KINDS: list[type[Action]] = [
    *(CreateGame, SearchGame, StopSearching, JoinRoom, WatchRoom),
    *(LeaveRoom, GetRoom, GetActions, StartGame, InviteBot, PauseGame, Chat),
]
READERS = {tag_of(kind): ActionReader(kind, bare=("code", "msg", "paused", "level")) for kind in _KINDS}
RESERVED = {*READERS, "get_udp_ticket", "connect", "connect_error", "disconnect"}
"""The tags that no game's action may take."""

"""The events that clients send to the core, whatever the game."""

from typing import Any

from gameserver.game.actions import Action, ActionReader, tag_of


class GameChoice(Action):
    game: str | None = None
    options: dict[str, Any] | None = None
    loadout: dict[str, Any] | None = None


class CreateGame(GameChoice, tag="create_game"):
    pass


class SearchGame(GameChoice, tag="search_game"):
    pass


class StopSearching(Action, tag="stop_searching"):
    pass


class JoinRoom(Action, tag="join"):
    code: str
    loadout: dict[str, Any] | None = None


class WatchRoom(Action, tag="watch"):
    code: str


class LeaveRoom(Action, tag="leave"):
    pass


class GetRoom(Action, tag="get_room"):
    pass


class GetActions(Action, tag="get_actions"):
    pass


class StartGame(Action, tag="start_game"):
    pass


class InviteBot(Action, tag="add_bot"):
    level: str | None = None
    loadout: dict[str, Any] | None = None


class PauseGame(Action, tag="pause_game"):
    paused: bool


class Chat(Action, tag="chat"):
    msg: str


_KINDS: list[type[Action]] = [
    *(CreateGame, SearchGame, StopSearching, JoinRoom, WatchRoom),
    *(LeaveRoom, GetRoom, GetActions, StartGame, InviteBot, PauseGame, Chat),
]
READERS = {tag_of(kind): ActionReader(kind, bare=("code", "msg", "paused", "level")) for kind in _KINDS}
RESERVED = {*READERS, "get_udp_ticket", "connect", "connect_error", "disconnect"}
"""The tags that no game's action may take."""

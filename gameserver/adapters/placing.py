"""What an event says about where it must go, in either protocol. That is read before its room is awake, or found."""

from collections.abc import Sequence

from gameserver.adapters.entrance import GameChoice
from gameserver.adapters.protocol1 import requests as requests1
from gameserver.adapters.protocol2 import requests as requests2
from gameserver.adapters.session import Session
from gameserver.hub.codes import read_code

PLACING = frozenset(["create_game", "search_game", "join", "watch", "leave"])
"""The events that may concern a room that is asleep, or on another node."""
SEATING_EVENTS = frozenset(["create_game", "search_game", "join"])
"""The events that lead to a new seat, now or after a search."""

MAY_TAKE_A_STAKE = SEATING_EVENTS | {"set_options", "set_loadout", "rematch", "start_game"}

# Each of these raises `Rejected` for an argument that the event would refuse.


def code_in(session: Session, event: str, arguments: Sequence[object]) -> str:
    """The code that a `join` or a `watch` names."""
    request = _read(session, event, arguments)
    if isinstance(request, requests2.RoomRequest):
        return read_code(request.room)
    assert isinstance(request, requests1.JoinRoom | requests1.WatchRoom)
    return read_code(request.code)


def choice_in(session: Session, event: str, arguments: Sequence[object]) -> GameChoice:
    """Of a `create_game` or a `search_game`."""
    request = _read(session, event, arguments)
    assert isinstance(request, requests1.GameChoice | requests2.GameChoice)
    return request


def pauses(session: Session, arguments: Sequence[object]) -> bool:
    """Whether a `pause_game` begins a pause."""
    request = _read(session, "pause_game", arguments)
    assert isinstance(request, requests1.PauseGame | requests2.PauseGame)
    return request.paused


def _read(session: Session, event: str, arguments: Sequence[object]) -> object:
    return requests1.READERS[event].read(arguments) if session.protocol == 1 else requests2.read(event, arguments)

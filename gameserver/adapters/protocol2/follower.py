"""The sessions that are sent the same document, and what of it they have."""

from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.session import Session
from gameserver.adapters.views import SplitView
from gameserver.rooms.room import Room


class Follower:
    __slots__ = ("account", "actions", "keys", "sessions", "view")

    def __init__(self, account: int | None, *, actions: bool) -> None:
        self.account = account
        """None for spectators."""
        self.actions = actions
        self.sessions: list[Session] = []
        # These two change only once a step has taken place, so one that is undone leaves no trace in later messages.
        self.keys: Keys = {}
        self.view: SplitView = {}

    def viewer(self, room: Room) -> int | None:
        return None if self.account is None else room.seats.number_of(self.account)

    def start_from(self, whole: Keys) -> None:
        self.keys = {key: value for key, value in whole.items() if key not in ("view", "chat")}
        self.view = whole["view"]

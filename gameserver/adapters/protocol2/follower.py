"""The sessions that are sent the same document, and what of it they have."""

import msgspec

from gameserver.adapters.protocol2 import document
from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.session import Session
from gameserver.adapters.views import split_view
from gameserver.rooms.room import Room


class Follower:
    __slots__ = ("_keys", "_next_keys", "_next_view", "_view", "account", "actions", "sessions")

    def __init__(self, account: int | None, *, actions: bool) -> None:
        self.account = account
        """None for spectators."""
        self.actions = actions
        self.sessions: list[Session] = []
        self._keys: Keys = {}
        self._view = b"{}"
        # These two wait for `commit`, so a step that is undone leaves no trace in later messages.
        self._next_keys: Keys = {}
        self._next_view = self._view

    def viewer(self, room: Room) -> int | None:
        return None if self.account is None else room.seats.number_of(self.account)

    def start_from(self, whole: Keys) -> None:
        self._keys, self._next_keys = dict(whole), {}
        self._view = self._next_view = bytes(whole["view"])

    def changes(self, room: Room, *, only_a_move: bool) -> Keys:
        """The keys that have changed, if any have. `only_a_move` spares a look at what no move can change."""
        viewer, known = self.viewer(room), self._keys
        keys = document.turn_keys(room, viewer, actions=self.actions)
        if not only_a_move:
            keys |= document.room_keys(room, viewer)
        self._next_keys = {key: value for key, value in keys.items() if known[key] != value}
        self._next_view = document.view_of(room, viewer)
        if self._next_view == self._view:
            return dict(self._next_keys)
        return self._next_keys | _view_changes(self._view, self._next_view)

    def note_result(self, result: object) -> None:
        """They have been sent it by other means."""
        self._keys["result"] = result

    def commit(self) -> None:
        self._keys |= self._next_keys
        self._view = self._next_view

    def roll_back(self) -> None:
        self._next_keys, self._next_view = {}, self._view


def _view_changes(before: bytes, after: bytes) -> Keys:
    old: dict[str, msgspec.Raw] = split_view(before)
    new = split_view(after)
    changes: Keys = {}
    if changed := {key: value for key, value in new.items() if old.get(key) != value}:
        changes["view"] = changed
    if not old.keys() <= new.keys():
        changes["unset"] = [key for key in old if key not in new]
    return changes

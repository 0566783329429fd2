"""The one way out for game state: what each viewer may see, reduced to what changed."""

from itertools import filterfalse
from typing import Any

import msgspec

from gameserver.game.faults import LimitError, PluginError
from gameserver.game.finite import has_non_finite
from gameserver.rooms.room import Room

CORE_KEYS = frozenset(
    [
        "players",
        "current_turn",
        "remaining_turn_secs",
        "paused",
        "paused_by",
        "finished",
        "leaderboard",
        "playtime_mins",
    ]
)
MAX_VIEW_BYTES = 256 * 1024

SplitView = dict[str, Any]
"""A view's top-level keys, each with its JSON. As JSON, 0 differs from False, and the game cannot change it later."""

_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_encode = msgspec.json.Encoder().encode
_UNKNOWN = msgspec.Raw()
_NO_VIEW: SplitView = {}


def split_view(view: object) -> SplitView:
    """Raises `PluginError` if it cannot be sent."""
    text = _encode(view)
    if len(text) > MAX_VIEW_BYTES:
        raise LimitError(f"a view of {len(text)} bytes is over the limit of {MAX_VIEW_BYTES}")
    # JSON has null for NaN and infinity, so a view with no null needs no search for them.
    if text.count(b"null") and has_non_finite(view):
        raise PluginError("the view holds NaN or infinity")
    try:
        return _split(text)
    except msgspec.ValidationError:
        raise PluginError(f"view gave {type(view).__name__}, not a dict or a Struct") from None


def changed_items(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Those of `new` that `old` lacks, or has another value for. No key costs a step of the interpreter."""
    return dict(filterfalse(old.items().__contains__, new.items()))


def seat_on_turn(room: Room, viewer: int | None) -> int | None:
    """The acting seat that a viewer is told of: its own if it may act, and never another where turns are secret."""
    acting = room.match.engine.acting
    if viewer in acting:
        return viewer
    return acting[0] if acting and not room.record.policy.secret_turns else None


class Views:
    """Remembers each viewer's last view. The viewer None stands for all spectators."""

    __slots__ = ("_last",)

    def __init__(self) -> None:
        self._last: dict[int | None, SplitView] = {}

    def forget(self, viewer: int | None) -> None:
        self._last.pop(viewer, None)

    def distrust(self) -> None:
        """Some of the last views were never sent, so the next ones go whole, with None for the keys that have gone."""
        self._last = {viewer: dict.fromkeys(last, _UNKNOWN) for viewer, last in self._last.items()}

    def changes(self, viewer: int | None, view: object) -> dict[str, object]:
        """The top-level keys that differ from that viewer's last view. A key that has gone is None."""
        new, last = split_view(view), self._last.get(viewer, _NO_VIEW)
        changed = changed_items(last, new)
        if new.keys() != last.keys():
            if not CORE_KEYS.isdisjoint(new):
                raise PluginError(f"the view key {min(new.keys() & CORE_KEYS)!r} belongs to the core")
            changed |= {key: None for key in last if key not in new}
        self._last[viewer] = new
        return changed

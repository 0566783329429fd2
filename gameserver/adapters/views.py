"""The one way out for game state: what each viewer may see, reduced to what changed."""

from collections.abc import Callable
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

split_view: Callable[[bytes], dict[str, Any]] = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_encode = msgspec.json.Encoder().encode
_UNKNOWN = msgspec.Raw()


def encode_view(view: object) -> bytes:
    text = _encode(view)
    if len(text) > MAX_VIEW_BYTES:
        raise LimitError(f"a view of {len(text)} bytes is over the limit of {MAX_VIEW_BYTES}")
    if not text.startswith(b"{"):
        raise PluginError(f"view gave {type(view).__name__}, not a dict or a Struct")
    # JSON has null for NaN and infinity, so a view with no null needs no search for them.
    if b"null" in text and has_non_finite(view):
        raise PluginError("the view holds NaN or infinity")
    return text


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
        # Each is kept as one piece of JSON. Splitting it again costs less than fetching many small objects from memory.
        # Of a view that may not have been sent, only the keys are kept.
        self._last: dict[int | None, bytes | list[str]] = {}

    def forget(self, viewer: int | None) -> None:
        self._last.pop(viewer, None)

    def distrust(self) -> None:
        """Some of the last views were never sent, so the next ones go whole, with None for the keys that have gone."""
        self._last = {
            viewer: list(split_view(last)) if isinstance(last, bytes) else last for viewer, last in self._last.items()
        }

    def changes(self, viewer: int | None, view: object) -> dict[str, object]:
        """The top-level keys that differ from that viewer's last view. A key that has gone is None."""
        text = encode_view(view)
        changed, last = split_view(text), self._last.get(viewer, b"{}")
        if not CORE_KEYS.isdisjoint(changed):
            raise PluginError(f"the view key {min(changed.keys() & CORE_KEYS)!r} belongs to the core")
        known = split_view(last) if isinstance(last, bytes) else dict.fromkeys(last, _UNKNOWN)
        for key, before in known.items():
            if changed.setdefault(key, None) == before:
                del changed[key]
        self._last[viewer] = text
        return changed

"""The one way out for game state: what each viewer may see, reduced to what changed."""

from collections.abc import Callable
from typing import Any

import msgspec

from gameserver.game.faults import LimitError
from gameserver.game.finite import has_non_finite
from gameserver.game.plugin import PluginError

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

_split: Callable[[bytes], dict[str, Any]] = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_encode = msgspec.json.Encoder().encode
_UNKNOWN = msgspec.Raw()
_NOTHING: dict[str, msgspec.Raw] = {}


class Views:
    """Remembers each viewer's last view. The viewer None stands for all spectators."""

    __slots__ = ("_last",)

    def __init__(self) -> None:
        # The JSON of each top-level key.
        self._last: dict[int | None, dict[str, msgspec.Raw]] = {}

    def forget(self, viewer: int | None) -> None:
        self._last.pop(viewer, None)

    def distrust(self) -> None:
        """Some of the last views were never sent, so the next ones go whole, with None for the keys that have gone."""
        self._last = {viewer: dict.fromkeys(last, _UNKNOWN) for viewer, last in self._last.items()}

    def changes(self, viewer: int | None, view: object) -> dict[str, object]:
        """The top-level keys that differ from that viewer's last view. A key that has gone is None."""
        text = _encode(view)
        if len(text) > MAX_VIEW_BYTES:
            raise LimitError(f"a view of {len(text)} bytes is over the limit of {MAX_VIEW_BYTES}")
        # JSON has null for NaN and infinity, so a view with no null needs no search for them.
        if b"null" in text and has_non_finite(view):
            raise PluginError("the view holds NaN or infinity")
        present, last = _split(text), self._last.get(viewer, _NOTHING)
        changed: dict[str, object] = {}
        if present.keys() == last.keys():
            for key, value in present.items():
                if value != last[key]:
                    changed[key] = value
        elif not CORE_KEYS.isdisjoint(present):
            raise PluginError(f"the view key {min(present.keys() & CORE_KEYS)!r} belongs to the core")
        else:
            changed |= {key: value for key, value in present.items() if value != last.get(key, _UNKNOWN)}
            changed |= {key: None for key in last if key not in present}
        self._last[viewer] = present
        return changed

"""The one way out for game state: what each viewer may see, reduced to what changed."""

import msgspec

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

_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Views:
    """Remembers each viewer's last view. The viewer None stands for all spectators."""

    def __init__(self) -> None:
        self._last: dict[int | None, dict[str, msgspec.Raw]] = {}

    def forget(self, viewer: int | None) -> None:
        self._last.pop(viewer, None)

    def distrust(self) -> None:
        """Some of the last views were never sent, so the next ones go whole, with None for the keys that have gone."""
        self._last = {viewer: dict.fromkeys(view, msgspec.Raw()) for viewer, view in self._last.items()}

    def changes(self, viewer: int | None, view: object) -> dict[str, object]:
        """The top-level keys that differ from that viewer's last view. A key that has gone is None."""
        text = msgspec.json.encode(view)
        if len(text) > MAX_VIEW_BYTES:
            raise PluginError(f"a view of {len(text)} bytes is over the limit of {MAX_VIEW_BYTES}")
        if b"null" in text and has_non_finite(view):
            raise PluginError("the view holds NaN or infinity")
        new, old = _split(text), self._last.get(viewer, {})
        changed: dict[str, object] = {}
        same_keys = len(new) == len(old)
        for key, value in new.items():
            if key not in old:
                changed[key], same_keys = value, False
            elif old[key] != value:
                changed[key] = value
        if not same_keys:
            if taken := new.keys() & CORE_KEYS:
                raise PluginError(f"the view key {min(taken)!r} belongs to the core")
            changed |= dict.fromkeys(old.keys() - new.keys())
        self._last[viewer] = new
        return changed

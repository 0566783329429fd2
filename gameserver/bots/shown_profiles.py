"""`ctx.profiles` in a search, where the rules must not act on what a player's profile keeps from the bot."""

from collections.abc import Sequence
from typing import Any

import msgspec

from gameserver.game.plugin import Plugin


class ShownProfiles(Sequence[Any]):
    """A field that `player_info` does not show to other seats has its default value.

    As in a room, each read gives a new copy. Few games read any, so nothing is worked out before that.
    """

    def __init__(self, plugin: Plugin, stored: Sequence[bytes | None]) -> None:
        self._plugin = plugin
        self._stored = stored
        self._shown: dict[bytes, bytes] = {}  # The JSON of what is shown, by the stored profile.

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[seat] for seat in range(len(self))[index]]
        stored = self._stored[index]
        if stored is None:
            return None
        if stored not in self._shown:
            self._shown[stored] = msgspec.json.encode(
                self._without_secrets(self._plugin.profiles.view_or_new(stored or None))
            )
        return msgspec.json.decode(self._shown[stored], type=self._plugin.game.profile_type)

    def _without_secrets(self, profile: Any) -> Any:
        game, new = self._plugin.game, self._plugin.profile(None)
        shown = game.player_info(profile, own=False, is_ai=False)
        for field in profile.__struct_fields__:
            blanked = msgspec.structs.replace(profile, **{field: getattr(new, field)})
            if game.player_info(blanked, own=False, is_ai=False) == shown:
                profile = blanked
        return profile

"""A game's profiles as they are stored, and back."""

from typing import Any

import msgspec

from gameserver.game.base import Game
from gameserver.game.refusals import Rejected


class ProfileCodec:
    def __init__(self, game: Game, hooks: frozenset[str]) -> None:
        self._name = game.name
        self._decode = msgspec.json.Decoder(game.profile_type).decode

    def check(self, stored: bytes | None) -> None:
        """Raise `Rejected` if the profile keeps its owner from playing."""
        try:
            self.read(stored)
        except msgspec.ValidationError:
            raise Rejected("bad_profile", game=self._name) from None

    def read(self, stored: bytes | None) -> Any:
        return self._decode(stored or b"{}")

    def write(self, profile: Any, before: bytes | None) -> bytes:
        """`before` is what the profile was read from."""
        return msgspec.json.encode(profile)

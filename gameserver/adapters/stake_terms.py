"""What an event needs taken from a profile before it can be carried out, and what has been taken for it."""

from typing import NamedTuple

from gameserver.game.plugin import Plugin
from gameserver.rooms.commands import Stake


class StakeTerms(NamedTuple):
    """What `take_stake` is to be called with."""

    plugin: Plugin
    options: bytes
    loadout: bytes | None
    code: str | None = None
    """Of the room, if it exists already."""
    is_dry_run: bool = False
    """For a search. The player must be able to pay, but pays only on joining."""


class TakenStake(NamedTuple):
    terms: StakeTerms
    stake: Stake
    profile: bytes
    """As it is after the stake."""

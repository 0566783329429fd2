"""Holds back the operator's answer until a change to rooms is stored."""

from collections.abc import Mapping

from gameserver.game.refusals import Rejected
from gameserver.runtime.core import Core


async def until_stored(core: Core, codes: Mapping[int, str]) -> None:
    """`codes` has those of the changed rooms, by id. Raises `Rejected` if one was set aside without its change."""
    await core.runner.flush()
    if any(room in core.hub.rooms_set_aside(code) for room, code in codes.items()):
        raise Rejected("room_set_aside")

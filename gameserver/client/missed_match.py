"""Finds the match that a search led to while the link was failing, whose document never arrived."""

from collections.abc import Awaitable, Callable

from gameserver.client.refusals import is_temporary
from gameserver.client.room import Room
from gameserver.game.refusals import Rejected


class MissedMatch:
    def __init__(
        self, list_rooms: Callable[[], Awaitable[set[str]]], join_if_public: Callable[[str], Awaitable[Room | None]]
    ) -> None:
        self._list_rooms = list_rooms
        self._join_if_public = join_if_public
        self._unrelated: set[str] | None = None

    async def find(self) -> Room | None:
        """Comes before each attempt to queue. The first call only notes the rooms that the account has already."""
        held = await self._list_rooms()
        if self._unrelated is None:
            self._unrelated = held
        for code in sorted(held - self._unrelated):
            try:
                if (room := await self._join_if_public(code)) is not None:
                    return room
            except Rejected as refusal:
                if is_temporary(refusal):
                    raise
            self._unrelated.add(code)
        return None

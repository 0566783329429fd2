"""Finds every room in which an account holds a seat: awake on any node, or asleep."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from sqlalchemy import Connection

from gameserver.adapters.protocol2.awake_rooms import Sighting
from gameserver.game.refusals import Rejected
from gameserver.runtime.core import Core
from gameserver.runtime.lookout import Lookout
from gameserver.runtime.other_nodes import OtherNodes
from gameserver.storage import farewells, rooms

# Rooms fall asleep, wake and change nodes while they are looked for, so it may take several looks to see them all.
MAX_LOOKS = 3


class Survey(NamedTuple):
    rooms: list[Sighting]
    """In the order of their codes."""
    farewells: list[int]
    """The ids of those that are stored for the account."""
    is_complete: bool
    """False if a room could not be reached."""


class OwnRooms:
    def __init__(
        self, core: Core, lookout: Lookout, others: OtherNodes, wake: Callable[[str], Awaitable[None]]
    ) -> None:
        self._database, self._clock, self._plugins = core.database, core.clock, core.plugins
        self._lookout = lookout
        self._others = others
        self._wake = wake

    async def survey(self, account: int, *, documents: bool) -> Survey:
        """With `documents`, it wakes the rooms that wait for the account. Raises `Rejected`."""
        for looks in range(1, MAX_LOOKS + 1):
            sightings = await self._lookout.look(account, documents=documents)
            sightings += await self._others.look(account, documents=documents)
            found = {sighting.code: sighting for sighting in sightings}
            # The database is read last, so that it has every room that fell asleep before its node was asked.
            stored, farewell_ids = await self._database.look_up(_read, account, self._clock.now())
            missing = []
            for room in stored:
                if room.code in found:
                    continue
                # A sleeping room of a game that is not loaded is set aside as it wakes, and then has no seats.
                if room.phase is None or (documents and room.to_act) or room.game not in self._plugins:
                    missing.append(room.code)
                else:
                    found[room.code] = Sighting(room.code, room.game, room.phase, room.to_act)
            if not missing or looks == MAX_LOOKS or not any(await asyncio.gather(*map(self._reach, missing))):
                break
        return Survey([found[code] for code in sorted(found)], farewell_ids, is_complete=not missing)

    async def _reach(self, code: str) -> bool:
        try:
            await self._wake(code)
        except Rejected:
            return False
        return True


def _read(connection: Connection, account: int, now: float) -> tuple[list[rooms.OwnRoom], list[int]]:
    return rooms.rooms_of(connection, account), farewells.ids_of(connection, account, now)

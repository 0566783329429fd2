"""Whether another room may be opened. Every way of opening one asks here."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import HeldSeat
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.placement import Placement
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Cancel

MAX_ROOMS_PER_ACCOUNT = 32
# Of the rooms that the server, or a game with `max_rooms`, may have awake.
ACCOUNT_SHARE = 1 / 4
# Of the rooms of a game with `max_rooms`. A whole school may have one address, so it may borrow the rest until somebody
# from another address asks for one.
ADDRESS_SHARE = 3 / 4


class Claimant(NamedTuple):
    """Somebody who asks for a room."""

    account: int
    address: str
    stored_seats: Sequence[HeldSeat] = ()
    """What the database knows of the account's seats, some of which may be asleep or on other nodes."""


class Capacity:
    def __init__(self, registry: Registry, placement: Placement, max_rooms: int, *, limit_shares: bool) -> None:
        self._registry = registry
        self._placement = placement
        self._max_rooms = max_rooms
        self._limit_shares = limit_shares

    @property
    def is_full(self) -> bool:
        return len(self._registry.awake) >= self._max_rooms

    def check(self, plugin: Plugin, claimant: Claimant | None, now: float) -> HostedRoom | None:
        """Raise `Rejected` unless a room could be opened. Gives the deserted room that would have to go for it."""
        if claimant is not None:
            self.check_share(claimant)
        displaced = None if plugin.game.max_rooms is None else self._check_scarce(plugin, claimant, now)
        if displaced is None and self.is_full:
            raise Rejected("server_full")
        return displaced

    def make_space(self, plugin: Plugin, claimant: Claimant | None, now: float) -> None:
        """As `check`, and close the room that has to go."""
        displaced = self.check(plugin, claimant, now)
        self._placement.check_code_available()
        if displaced is not None:
            self._registry.run(displaced, Cancel(), now)

    def check_share(self, claimant: Claimant) -> None:
        """Raise `Rejected` if the account may not sit down in one more room."""
        if not self._limit_shares:
            return
        awake = self._unfinished_rooms(claimant.account)
        elsewhere = [seat for seat in claimant.stored_seats if seat.code not in self._registry.awake]
        if len(awake) + len(elsewhere) >= MAX_ROOMS_PER_ACCOUNT or len(awake) >= self._max_rooms * ACCOUNT_SHARE:
            raise Rejected("too_many_rooms", limit=len(awake) + len(elsewhere))

    def _check_scarce(self, plugin: Plugin, claimant: Claimant | None, now: float) -> HostedRoom | None:
        """Where a game has few rooms to give, those who walked away must not keep them from those who come."""
        max_rooms = plugin.game.max_rooms
        assert max_rooms is not None
        rooms = [hosted for hosted in self._registry.by_game[plugin.name] if hosted.room.record.run is None]
        if claimant is not None and self._limit_shares:
            own = [hosted for hosted in self._unfinished_rooms(claimant.account) if hosted in rooms]
            if own and len(own) >= max_rooms * ACCOUNT_SHARE:
                if (deserted := _deserted(own, now)) is None:
                    raise Rejected("too_many_rooms", limit=len(own))
                return deserted
        if len(rooms) < max_rooms:
            return None
        displaced = _deserted(rooms, now)
        if displaced is None and claimant is not None and self._limit_shares:
            displaced = _borrowed(rooms, claimant.address, math.ceil(max_rooms * ADDRESS_SHARE))
        if displaced is None:
            raise Rejected("server_full")
        return displaced

    def _unfinished_rooms(self, account: int) -> list[HostedRoom]:
        """A standing room is there anyway, so a seat in it takes nothing from anybody."""
        rooms = self._registry.seats.rooms_of(account)
        return [hosted for hosted in rooms if hosted.room.record.phase != "finished" and hosted.room.record.run is None]


def _deserted(rooms: list[HostedRoom], now: float) -> HostedRoom | None:
    return next((hosted for hosted in rooms if hosted.room.is_deserted(now)), None)


def _borrowed(rooms: list[HostedRoom], asking: str, share: int) -> HostedRoom | None:
    """A room that another address holds beyond its share: its newest with no running match, or else its newest."""
    addresses = Counter(hosted.opened_from for hosted in rooms if hosted.opened_from not in (None, asking))
    for address, count in addresses.most_common(1):
        if count > share:
            newest_first = [hosted for hosted in reversed(rooms) if hosted.opened_from == address]
            return min(newest_first, key=lambda hosted: hosted.room.record.phase == "playing")
    return None

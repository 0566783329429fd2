"""Whether another room may be opened, and which room must go for it. Every way of opening one asks here."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import HeldSeat
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.placement import Placement
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Cancel

MAX_ROOMS_PER_ACCOUNT = 32
# These two are shares of the rooms that the server, or a game with `max_rooms`, may have awake.
ACCOUNT_SHARE = 1 / 4
# A whole school may have one address, so it may go past its share for as long as it plays in all its rooms.
ADDRESS_SHARE = 3 / 4


class Claimant(NamedTuple):
    """Somebody who asks for a room."""

    account: int
    address: str
    stored_seats: Sequence[HeldSeat] = ()
    """What the database knows of the account's seats, some of which may be asleep or on other nodes."""


class Capacity:
    """Each check raises `Rejected`, or gives the room that would have to be closed first, if any would."""

    def __init__(self, registry: Registry, placement: Placement, max_rooms: int, *, limit_shares: bool) -> None:
        self._registry = registry
        self._placement = placement
        self._max_rooms = max_rooms
        self._limit_shares = limit_shares

    @property
    def is_full(self) -> bool:
        return len(self._registry.awake) >= self._max_rooms

    def make_space(self, plugin: Plugin, claimant: Claimant | None, now: float) -> None:
        """For a new room. Raises `Rejected`, and then closes nothing."""
        displaced = self.check_opening(plugin, claimant, now)
        self._placement.check_code_available()
        self._close(displaced, now)

    def make_space_to_sit(self, claimant: Claimant, now: float) -> None:
        """For a seat in one more room."""
        if self._limit_shares and (own := self._check_account(claimant, now)) is not None:
            self._close([own], now)

    def check_sitting(self, claimant: Claimant, now: float) -> None:
        if self._limit_shares:
            self._check_account(claimant, now)

    def check_opening(self, plugin: Plugin, claimant: Claimant | None, now: float) -> list[HostedRoom]:
        claimant = claimant if self._limit_shares else None
        own = None if claimant is None else self._check_account(claimant, now)
        displaced = [] if own is None else [own]
        if plugin.game.max_rooms is not None:
            rooms = [hosted for hosted in self._registry.by_game[plugin.name] if not hosted.is_standing]
            if own not in rooms and (scarce := self._check_scarce(rooms, plugin.game.max_rooms, claimant, now)):
                displaced.append(scarce)
        awake = self._registry.awake.values()
        if not displaced and (other := _check_pool(awake, self._registry.by_address, self._max_rooms, claimant, now)):
            displaced.append(other)
        return displaced

    def sleeping_room_to_give_up(self, claimant: Claimant) -> str | None:
        """If the account is at its limit, the code of a room that could make way once it is awake."""
        elsewhere = self._seats_elsewhere(claimant)
        if len(self._unfinished_rooms(claimant.account)) + len(elsewhere) < MAX_ROOMS_PER_ACCOUNT:
            return None
        return next((seat.code for seat in elsewhere if seat.alone), None)

    def _close(self, rooms: list[HostedRoom], now: float) -> None:
        for hosted in rooms:
            self._registry.run(hosted, Cancel(), now)

    def _check_account(self, claimant: Claimant, now: float) -> HostedRoom | None:
        """Somebody who often walks away from a game against bots is not locked out: the oldest such game goes."""
        awake = self._unfinished_rooms(claimant.account)
        count = len(awake) + len(self._seats_elsewhere(claimant))
        if count < MAX_ROOMS_PER_ACCOUNT and len(awake) < self._max_rooms * ACCOUNT_SHARE:
            return None
        abandoned = [hosted for hosted in awake if hosted.room.is_abandoned_by(claimant.account, now)]
        if not abandoned:
            raise Rejected("too_many_rooms", limit=count)
        return min(abandoned, key=lambda hosted: hosted.room.record.started_at or 0)

    def _check_scarce(
        self, rooms: list[HostedRoom], max_rooms: int, claimant: Claimant | None, now: float
    ) -> HostedRoom | None:
        """Where a game has few rooms to give, those who walked away must not keep them from those who come."""
        own = [] if claimant is None else [each for each in self._unfinished_rooms(claimant.account) if each in rooms]
        if own and len(own) >= max_rooms * ACCOUNT_SHARE:
            return _deserted_or_refuse(own, now, Rejected("too_many_rooms", limit=len(own)))
        if len(rooms) >= max_rooms and (deserted := _first(rooms, lambda hosted: hosted.room.is_deserted(now))):
            return deserted
        return _check_pool(rooms, Counter(hosted.opened_from for hosted in rooms), max_rooms, claimant, now)

    def _unfinished_rooms(self, account: int) -> list[HostedRoom]:
        """A standing room is there anyway, so a seat in it takes nothing from anybody."""
        rooms = self._registry.seats.rooms_of(account)
        return [hosted for hosted in rooms if hosted.room.record.phase != "finished" and not hosted.is_standing]

    def _seats_elsewhere(self, claimant: Claimant) -> list[HeldSeat]:
        return [seat for seat in claimant.stored_seats if seat.code not in self._registry.awake]


def _check_pool(
    rooms: Collection[HostedRoom], by_address: Counter[str | None], limit: int, claimant: Claimant | None, now: float
) -> HostedRoom | None:
    """The limit on a set of rooms, and each address's share of it. No match that somebody plays is ever closed."""
    share, is_full = math.ceil(limit * ADDRESS_SHARE), len(rooms) >= limit
    if claimant is not None and by_address[claimant.address] >= share:
        own = [hosted for hosted in rooms if hosted.opened_from == claimant.address]
        if is_full or not all(hosted.room.seats.is_attended(now) for hosted in own):
            return _deserted_or_refuse(own, now, Rejected("server_full"))
    if not is_full:
        return None
    past_share = {address for address, count in by_address.items() if address is not None and count > share}
    if claimant is not None and past_share:
        borrowed = [hosted for hosted in rooms if hosted.opened_from in past_share]
        if unused := _first(reversed(borrowed), lambda hosted: not _is_in_play(hosted, now)):
            return unused
    raise Rejected("server_full")


def _is_in_play(hosted: HostedRoom, now: float) -> bool:
    return hosted.room.record.phase == "playing" and not hosted.room.is_deserted(now)


def _deserted_or_refuse(rooms: list[HostedRoom], now: float, refusal: Rejected) -> HostedRoom:
    deserted = _first(rooms, lambda hosted: hosted.room.is_deserted(now))
    if deserted is None:
        raise refusal
    return deserted


def _first(rooms: Iterable[HostedRoom], suits: Callable[[HostedRoom], bool]) -> HostedRoom | None:
    return next(filter(suits, rooms), None)

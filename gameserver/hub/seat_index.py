"""Which seats each account holds in the rooms that are awake. Every change is stored too, for those that are not."""

from gameserver.hub.batch import Batch
from gameserver.hub.hosted_room import HostedRoom


class SeatIndex:
    def __init__(self) -> None:
        self._by_room: dict[HostedRoom, dict[int, bool]] = {}  # For each account, whether it is cut off.
        self._by_account: dict[int, list[HostedRoom]] = {}

    def rooms_of(self, account: int) -> list[HostedRoom]:
        return list(self._by_account.get(account, ()))

    def cut_off_from(self, account: int) -> list[str]:
        return [hosted.code for hosted in self.rooms_of(account) if self._by_room[hosted][account]]

    def update(self, hosted: HostedRoom, batch: Batch) -> None:
        """Store what has changed. A room that is not open any more has no seats."""
        seats = hosted.room.seats.players if hosted.is_open else ()
        after = {seat.account: seat.is_cut_off for seat in seats if seat.account is not None}
        before = self._by_room.get(hosted, {})
        if after == before:
            return
        changes = batch.seats.setdefault(hosted.id, {})
        for account in before.keys() - after.keys():
            changes[account] = None
            self._unlist(account, hosted)
        for account, cut_off in after.items() - before.items():
            changes[account] = cut_off
            if account not in before:
                self._by_account.setdefault(account, []).append(hosted)
        self._by_room[hosted] = after

    def forget(self, hosted: HostedRoom) -> None:
        """The room has left memory. What is stored stays."""
        for account in self._by_room.pop(hosted, ()):
            self._unlist(account, hosted)

    def _unlist(self, account: int, hosted: HostedRoom) -> None:
        rooms = self._by_account[account]
        rooms.remove(hosted)
        if not rooms:
            del self._by_account[account]

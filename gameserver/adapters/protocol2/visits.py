"""The HTTP callers of one room. Each counts as connected to their seat for a while after a request."""

from collections.abc import Callable

from gameserver.hub.hub import Hub
from gameserver.rooms.room import Room


class Visits:
    """When each lapses. The room stores only which seats have one, so the requests in between journal nothing."""

    __slots__ = ("_hub", "_on_lapse", "_seconds", "until")

    def __init__(self, hub: Hub, seconds: float, on_lapse: Callable[[int, float], None]) -> None:
        self.until: dict[int, float] = {}
        """By account."""
        self._hub = hub
        self._seconds = seconds
        self._on_lapse = on_lapse

    def follow(self, room: Room) -> None:
        """Time the visits that the room has, and no others. One that it was loaded with gets its whole time."""
        seats = () if room.hides_requests else room.seats
        visitors = [seat.account for seat in seats if seat.visited and seat.account is not None]
        if self.until and not visitors:
            self._hub.call_at(None, self._review)
        self.until = {account: until for account, until in self.until.items() if account in visitors}
        for account in visitors:
            if account not in self.until:
                self._note(account, room.record.now)

    def prolong(self, account: int, last_seen_at: float) -> None:
        """If the account has a visit, it lasts as if a request had ended at that time, which may be still to come."""
        if account in self.until:
            self._note(account, last_seen_at)

    def restart(self, account: int, now: float) -> None:
        """A request for which the visit was prolonged has ended, perhaps early."""
        if self.until.pop(account, None) is not None:
            self._note(account, now)

    def prolong_all(self, now: float) -> None:
        """After an outage, in which no request could come."""
        for account in self.until:
            self._note(account, now)

    def _note(self, account: int, now: float) -> None:
        self.until[account] = max(now + self._seconds, self.until.get(account, 0))
        self._hub.call_at(self.until[account], self._review)

    def _review(self, now: float) -> None:
        for account in [account for account, until in self.until.items() if until <= now]:
            # One lapse may end the other visits, by closing the room.
            if self.until.pop(account, None) is not None:
                self._on_lapse(account, now)
        self._hub.call_at(min(self.until.values(), default=None), self._review)

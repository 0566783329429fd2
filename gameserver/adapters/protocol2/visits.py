"""The HTTP callers of one room. Each counts as connected to their seat for a while after a request."""

from collections.abc import Callable

from gameserver.hub.hub import Hub


class Visits:
    """Only the first request and the lapse reach the room, so the requests between them journal nothing."""

    __slots__ = ("_hub", "_on_lapse", "_seconds", "until")

    def __init__(self, hub: Hub, seconds: float, on_lapse: Callable[[int, float], None]) -> None:
        self.until: dict[int, float] = {}
        """By account."""
        self._hub = hub
        self._seconds = seconds
        self._on_lapse = on_lapse

    def note(self, account: int, now: float) -> None:
        self.until[account] = max(now + self._seconds, self.until.get(account, 0))
        self._hub.call_at(self.until[account], self._review)

    def prolong(self, account: int, last_seen_at: float) -> None:
        """If the account has a visit, it lasts as if a request had ended at that time, which may be still to come."""
        if account in self.until:
            self.note(account, last_seen_at)

    def restart(self, account: int, now: float) -> None:
        """A request for which the visit was prolonged has ended, perhaps early."""
        if self.until.pop(account, None) is not None:
            self.note(account, now)

    def end(self, account: int) -> None:
        self.until.pop(account, None)
        if not self.until:
            self._hub.call_at(None, self._review)

    def _review(self, now: float) -> None:
        for account in [account for account, until in self.until.items() if until <= now]:
            self.until.pop(account, None)
            self._on_lapse(account, now)
        self._hub.call_at(min(self.until.values(), default=None), self._review)

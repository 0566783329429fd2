"""Charges accounts for the time in which they keep the whole server busy."""

from gameserver.runtime.limits import Allowance
from gameserver.runtime.watchdog import CALL_SECONDS

# An event that takes longer than this is charged for its time.
SLOW_EVENT_SECONDS = 0.005
MAX_ACCOUNTS = 50_000


class BusyTime:
    def __init__(self, allowance: Allowance) -> None:
        self.accounts: set[int] = set()
        """Those that have been charged lately. Only they need `check`, which spares every other event the call."""
        self._allowance = allowance

    def check(self, account: int, address: str) -> None:
        """The address's allowance binds only those who have used some of it, so its other players can still move."""
        if account in self._allowance.by_account:
            self._allowance.check(account, address, 0)
        else:
            self.accounts.remove(account)

    def charge(self, account: int, address: str, seconds: float = CALL_SECONDS) -> None:
        # Any longer time is not the game's, which the watchdog would have stopped. The whole process stood still.
        self._allowance.charge(account, address, min(seconds, CALL_SECONDS))
        if len(self.accounts) >= MAX_ACCOUNTS:
            self.accounts.clear()
        self.accounts.add(account)

"""How often a connection, an account or an address may do the things that cost the server most."""

import math
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple

from gameserver.game.refusals import Rejected

_SWEEP_FROM = 1024  # Keys.
_MIB = 1024 * 1024


class Rate:
    """A token bucket for each key, kept as the one time at which it is full again."""

    def __init__(self, burst: float, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds_each = 1 / per_second
        self._burst_seconds = burst / per_second + 1e-9
        self._clock = clock
        self._full_at: dict[Hashable, float] = {}
        self._sweep_at = _SWEEP_FROM

    def __len__(self) -> int:
        return len(self._full_at)

    def __contains__(self, key: Hashable) -> bool:
        """Whether the key has used any of its allowance lately."""
        return key in self._full_at and self._full_at[key] > self._clock()

    def spend(self, key: Hashable) -> None:
        """Take one token, or raise `Rejected`. It is `check` and `charge` in one, since every event passes here."""
        now = self._clock()
        full_at = max(self._full_at.get(key, now), now) + self._seconds_each
        if full_at - now > self._burst_seconds:
            raise Rejected("rate_limited")
        self._full_at[key] = full_at
        if len(self._full_at) >= self._sweep_at:
            self._sweep(now)

    def check(self, key: Hashable, cost: float = 1) -> None:
        now = self._clock()
        if max(self._full_at.get(key, now) - now, 0) + cost * self._seconds_each > self._burst_seconds:
            raise Rejected("rate_limited")

    def charge(self, key: Hashable, cost: float = 1) -> None:
        """For a cost that is known only afterwards. The key may go into debt."""
        now = self._clock()
        self._full_at[key] = max(self._full_at.get(key, now), now) + cost * self._seconds_each
        if len(self._full_at) >= self._sweep_at:
            self._sweep(now)

    def refund(self, key: Hashable) -> None:
        """For limits on failures: each try is charged first, so that tries made together all count."""
        if key in self._full_at:
            self._full_at[key] -= self._seconds_each

    def _sweep(self, now: float) -> None:
        self._full_at = {key: when for key, when in self._full_at.items() if when > now}
        self._sweep_at = max(_SWEEP_FROM, 2 * len(self._full_at))


class _Unlimited(Rate):
    def spend(self, key: Hashable) -> None:
        pass

    def charge(self, key: Hashable, cost: float = 1) -> None:
        pass


class Allowance(NamedTuple):
    """A rate for each account, inside a larger one for its address. So nobody can use up their neighbours' share.

    A caller with no account has only the address's.
    """

    by_account: Rate
    by_address: Rate

    def check(self, account: Hashable | None, address: str, cost: float = 1) -> None:
        if account is not None:
            self.by_account.check(account, cost)
        self.by_address.check(address, cost)

    def charge(self, account: Hashable | None, address: str, cost: float = 1) -> None:
        if account is not None:
            self.by_account.charge(account, cost)
        self.by_address.charge(address, cost)

    def spend(self, account: Hashable | None, address: str) -> None:
        self.check(account, address)
        self.charge(account, address)


class Limits:
    """Each rate is a burst, then so many a second. Those by address leave space for a school or a LAN party."""

    def __init__(self, enabled: bool) -> None:
        rate = Rate if enabled else _Unlimited
        self.enabled = enabled
        # By connection.
        self.events = rate(2000, 250)
        self.frames = rate(10_000, 1000)
        # By account.
        self.chat = rate(20, 2)
        # By account, and then by address.
        self.rooms = Allowance(rate(600, 2), rate(1200, 5))
        self.room_changes = Allowance(rate(300, 6), rate(10_000, 200))
        self.answer_bytes = Allowance(rate(8 * _MIB, _MIB), rate(128 * _MIB, 16 * _MIB))
        self.busy_seconds = Allowance(rate(5, 0.1), rate(15, 0.5))
        self.wrong_codes = Allowance(rate(60, 1), rate(120, 2))
        self.replays = Allowance(rate(150, 2.5), rate(300, 5))
        self.ranks = Allowance(rate(150, 2.5), rate(1200, 20))
        self.passwords = Allowance(rate(20, 0.2), rate(600, 5))
        self.requests = Allowance(rate(5000, 1000), rate(10_000, 2000))
        # By address.
        self.guests = rate(300, 5)
        self.recording_bytes = rate(256 * _MIB, 4 * _MIB)
        # By address and email.
        self.failed_logins = rate(20, 1 / 30)
        # By a JWT's subject.
        self.jwt_logins = rate(60, 1)
        # A socket that polls takes two connections.
        self.connections_per_address = 3000 if enabled else None
        self.slow_bytes_per_address = 16 * _MIB if enabled else math.inf
        self.sockets_per_address = 1000 if enabled else None
        self.sockets_per_account = 16 if enabled else None
        self.polls_per_account = 16 if enabled else math.inf

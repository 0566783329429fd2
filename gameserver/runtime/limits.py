"""How often a connection or an address may do the things that cost the server most."""

import math
import time
from collections.abc import Callable, Hashable

from gameserver.game.refusals import Rejected

_SWEEP_FROM = 1024  # keys


class Rate:
    """A token bucket for each key, kept as the one time at which it is full again."""

    def __init__(self, burst: float, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cost = 1 / per_second
        self._slack = (burst - 1) * self._cost
        self._clock = clock
        self._full_at: dict[Hashable, float] = {}
        self._sweep_at = _SWEEP_FROM

    def __len__(self) -> int:
        return len(self._full_at)

    def spend(self, key: Hashable) -> None:
        now = self._clock()
        full_at = max(self._full_at.get(key, now), now)
        if full_at - now > self._slack + 1e-9:
            raise Rejected("rate_limited")
        self._full_at[key] = full_at + self._cost
        if len(self._full_at) >= self._sweep_at:
            self._full_at = {key: when for key, when in self._full_at.items() if when > now}
            self._sweep_at = max(_SWEEP_FROM, 2 * len(self._full_at))

    def refund(self, key: Hashable) -> None:
        """For limits on failures: each try is charged first, so that tries made together all count."""
        if key in self._full_at:
            self._full_at[key] -= self._cost


class _Unlimited(Rate):
    def spend(self, key: Hashable) -> None:
        pass


class Limits:
    """Those by address leave space for a school or a LAN party behind one."""

    def __init__(self, enabled: bool) -> None:
        rate = Rate if enabled else _Unlimited
        self.events = rate(2000, 250)  # by connection, like the next
        self.frames = rate(10_000, 1000)
        self.chat = rate(20, 2)  # by account
        self.rooms = rate(600, 2)  # by address, like all below
        self.wrong_codes = rate(60, 1)
        self.replays = rate(300, 5)
        self.guests = rate(300, 5)
        self.passwords = rate(600, 5)
        self.failed_logins = rate(20, 1 / 30)  # by address and email
        self.requests = rate(10_000, 2000)
        self.connections_per_address = 3000 if enabled else None  # a polling socket takes two
        self.slow_bytes_per_address = 16 * 1024 * 1024 if enabled else math.inf
        self.sockets_per_address = 1000 if enabled else None
        self.sockets_per_account = 16 if enabled else None

"""Remembers who failed to take a seat that matchmaking gave them, and who lost a match by it."""

from collections import OrderedDict
from typing import NamedTuple

import msgspec

FIRST_WAIT_SECONDS = 30
MAX_WAIT_SECONDS = 600
FORGET_SECONDS = 3600
MAX_REMEMBERED = 50_000


class Turnout(msgspec.Struct, array_like=True):
    """How the lobby of a public match ended."""

    game: str
    came: list[int]
    missed: list[int]
    started: bool


class _Offence(NamedTuple):
    at: float
    wait: float


class NoShows:
    def __init__(self) -> None:
        # Both are by game and account, oldest first.
        self._offences: OrderedDict[tuple[str, int], _Offence] = OrderedDict()
        self._let_down: OrderedDict[tuple[str, int], float] = OrderedDict()

    def note(self, turnout: Turnout, now: float) -> None:
        """If nobody came, nobody was harmed, and the fault may be the server's."""
        if not turnout.came:
            return
        for account in turnout.missed:
            last = self._offences.pop((turnout.game, account), None)
            wait = FIRST_WAIT_SECONDS if last is None or now > last.at + FORGET_SECONDS else 2 * last.wait
            self._offences[turnout.game, account] = _Offence(now, min(wait, MAX_WAIT_SECONDS))
        if not turnout.started:
            for account in turnout.came:
                self._let_down[turnout.game, account] = now
        for remembered in (self._offences, self._let_down):
            while len(remembered) > MAX_REMEMBERED:
                remembered.popitem(last=False)

    def waits_until(self, game: str, account: int) -> float | None:
        """The time before which the account is matched with nobody. It doubles with each match missed."""
        offence = self._offences.get((game, account))
        return None if offence is None else offence.at + offence.wait

    def take_priority(self, game: str, account: int, now: float) -> bool:
        """Whether the account's last match was cancelled for want of others. That counts for one search."""
        since = self._let_down.pop((game, account), None)
        return since is not None and now <= since + FORGET_SECONDS

"""Lets tasks wait for conditions, which are checked after every event so that no passing state is missed."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from gameserver.game.refusals import Rejected

T = TypeVar("T")


class Conditions:
    def __init__(self) -> None:
        self.ended: Rejected | None = None
        """Once there will be no more events, the error for whoever waits in vain."""
        self._waiting: dict[asyncio.Future[Any], Callable[[], object]] = {}

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Gives the condition's first true value."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting[outcome] = condition
        try:
            self._check_one(outcome, condition)
            return await outcome
        finally:
            del self._waiting[outcome]

    def check(self) -> None:
        for outcome, condition in self._waiting.items():
            if not outcome.done():
                self._check_one(outcome, condition)

    def _check_one(self, outcome: asyncio.Future[Any], condition: Callable[[], object]) -> None:
        try:
            if value := condition():
                outcome.set_result(value)
            elif self.ended is not None:
                outcome.set_exception(self.ended)
        except Exception as error:
            outcome.set_exception(error)

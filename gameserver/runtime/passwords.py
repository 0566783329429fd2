"""Hashes passwords with Argon2id, on threads of its own, so that logins delay neither the event loop nor commits."""

import asyncio
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from gameserver.game.refusals import Rejected

LENGTHS = range(6, 129)
# Each thread takes 64 MiB while it works.
THREADS = 2
MAX_WAITING = 256

T = TypeVar("T")


class Passwords:
    def __init__(self) -> None:
        self._hasher = PasswordHasher()
        self._threads = ThreadPoolExecutor(THREADS, "passwords")
        self._waiting = 0

    async def hash(self, password: str) -> str:
        if len(password) not in LENGTHS:
            raise Rejected("bad_password", least=LENGTHS[0], most=LENGTHS[-1])
        return await self._run(lambda: self._hasher.hash(_canonical(password)))

    async def matches(self, password: str, stored: str | None) -> bool:
        """With nothing stored it takes just as long, so a login's delay does not tell which accounts exist."""
        if len(password) not in LENGTHS:
            return False
        if stored is None:
            await self.hash(password)
            return False
        try:
            return await self._run(lambda: self._hasher.verify(stored, _canonical(password)))
        except VerifyMismatchError:
            return False

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[], T]) -> T:
        if self._waiting >= MAX_WAITING:
            raise Rejected("unavailable")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1


def _canonical(password: str) -> str:
    """Keyboards differ in whether they send an accent as a character of its own."""
    return unicodedata.normalize("NFC", password)

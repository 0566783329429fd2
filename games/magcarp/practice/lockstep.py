"""Steps a run as soon as every bot has made one request for the tick."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from games.magcarp.offline import OfflineRun
from games.magcarp.orders import Orders


class Lockstep:
    """An answer is held until its tick has run. So the world stands still while any bot thinks, whatever it reads."""

    def __init__(self, run: OfflineRun, bots: int) -> None:
        self.run = run
        self.inputs: dict[int, Orders] = {}
        self.moves = [0] * bots
        self.playing = set(range(bots))
        self._awaited = set(self.playing)
        self._turns = [asyncio.Lock() for _ in range(bots)]
        self._all_moved, self._ticked = asyncio.Event(), asyncio.Event()

    @asynccontextmanager
    async def turn(self, seat: int) -> AsyncIterator[None]:
        """Answer one request in the block. Those that a bot sends together each get a tick of their own."""
        async with self._turns[seat]:
            yield
            if seat in self.playing:
                self.moves[seat] += 1
                self._stop_awaiting(seat)
                await self._ticked.wait()

    def drop(self, seat: int) -> None:
        """The run goes on without that bot. As on a server, its fleet flies on with its last thrust."""
        self.playing.discard(seat)
        self._stop_awaiting(seat)

    async def late_seats(self, seconds: float | None) -> list[int]:
        """Wait for the moves of this tick, and give the seats that have not moved in time."""
        # Signals and bots' output need a turn of the event loop, also when there is nobody to wait for.
        await asyncio.sleep(0)
        if self._awaited:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._all_moved.wait(), seconds)
        return sorted(self._awaited)

    def step(self) -> None:
        inputs, self.inputs = self.inputs, {}
        self.run.step(inputs)
        self._awaited = set(self.playing)
        self._all_moved.clear()
        self._release()

    def end(self) -> None:
        self.playing.clear()
        self._release()

    def _release(self) -> None:
        self._ticked.set()
        self._ticked = asyncio.Event()

    def _stop_awaiting(self, seat: int) -> None:
        self._awaited.discard(seat)
        if not self._awaited:
            self._all_moved.set()

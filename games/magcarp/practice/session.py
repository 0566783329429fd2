"""One practice run, from starting the bots to stopping them."""

import asyncio
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from games.magcarp.offline import OfflineRun
from games.magcarp.practice.lockstep import Lockstep
from games.magcarp.practice.process import BotProcess
from games.magcarp.practice.server import PracticeServer, standings
from games.magcarp.scores import Format
from gameserver import Standing


@dataclass
class Bot:
    command: str
    format: Format
    log: BinaryIO | None
    moves: int = 0
    failure: str | None = None
    last_output: str = ""


@dataclass
class Patience:
    """The seconds that a bot may take. None is for ever."""

    first_move: float | None
    move: float | None


class Session:
    def __init__(self, run: OfflineRun, bots: Sequence[Bot], seed: int, patience: Patience) -> None:
        self._run, self._bots, self._seed, self._patience = run, bots, seed, patience
        self._lockstep = Lockstep(run, len(bots))
        self._server = PracticeServer(self._lockstep)
        self._processes: list[BotProcess] = []
        self.interrupted_by: int | None = None
        """The signal that ended the run early."""
        self.seconds = 0.0
        """Of the wall clock, from the first tick to the last."""

    def standings(self) -> list[Standing]:
        return standings(self._run.state, self._server.accounts)

    async def play(self, after_tick: Callable[[], None]) -> None:
        """Until the run ends, a signal comes, or no bot is left of which any had moved."""
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            # Under nohup a lost terminal is to end nothing.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt, number)
        async with self._server.serving() as url:
            try:
                for seat, bot in enumerate(self._bots):
                    token = await self._server.register(seat, bot.format)
                    process = BotProcess(bot.log, partial(self._note_exit, seat))
                    await process.start(bot.command, url, token, self._seed)
                    self._processes.append(process)
                await self._run_ticks(after_tick)
            finally:
                self._lockstep.end()
                await asyncio.gather(*(process.stop() for process in self._processes))
        for bot, process, moves in zip(self._bots, self._processes, self._lockstep.moves, strict=True):
            bot.moves, bot.last_output = moves, process.last_output

    async def _run_ticks(self, after_tick: Callable[[], None]) -> None:
        await self._wait_for_moves(self._patience.first_move)
        began = time.monotonic()
        while self.interrupted_by is None and any(self._lockstep.moves):
            self._lockstep.step()
            after_tick()
            self.seconds = time.monotonic() - began
            if self._run.is_over:
                break
            await self._wait_for_moves(self._patience.move)

    async def _wait_for_moves(self, seconds: float | None) -> None:
        for seat in await self._lockstep.late_seats(seconds):
            self._bots[seat].failure = f"made no move for {seconds:g} s"
            self._lockstep.drop(seat)
            self._processes[seat].kill()

    def _note_exit(self, seat: int, status: int) -> None:
        if seat not in self._lockstep.playing:
            return
        self._lockstep.drop(seat)
        if status or not self._lockstep.moves[seat]:
            self._bots[seat].failure = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"

    def _interrupt(self, number: int) -> None:
        self.interrupted_by = number
        for seat in range(len(self._bots)):
            self._lockstep.drop(seat)

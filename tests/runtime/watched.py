"""A program that runs scenarios under the watchdog, and prints what happened as JSON.

It shares this file with its game, as a small program that embeds the server would.
"""

import asyncio
import json
import os
import signal
import socket
import sys
import time
from collections import deque
from contextlib import suppress

import uvloop

from gameserver import Rejected
from gameserver.game.faults import Interrupted
from gameserver.game.plugin import Plugin
from gameserver.runtime import watchdog
from tests.support.stuck import Move, State, Stuck, spin, spin_and_catch

LIMIT = 0.35


class Watched(Stuck):
    name = "watched"

    def setup(self, ctx):
        spin()

    def view(self, state, seat):
        time.sleep(600)

    def result(self, state):
        while True:
            with suppress(Exception):
                spin()

    def places(self, state):
        spin_and_catch()

    def to_act(self, state):
        while True:
            yield 0

    def legal_actions(self, state, seat):
        return (Move(1) for _ in iter(int, 1))

    def turn_number(self, state):
        time.sleep(LIMIT / 6)

    def on_leave(self, state, seat, ctx):
        time.sleep(LIMIT / 2)
        os.kill(os.getpid(), signal.SIGSTOP)


async def blocking_route():
    spin()


async def patient_route():
    for _ in range(20):
        time.sleep(LIMIT / 6)  # noqa: ASYNC251
        await asyncio.sleep(0)


async def main(scenarios):
    watchdog.CALL_SECONDS = LIMIT
    plugin = Plugin(Watched)
    game, guard, loop = plugin.game, watchdog.Watchdog({plugin.name: plugin}), asyncio.get_running_loop()
    near, far = socket.socketpair()
    report = {}
    with guard.running():
        for scenario in scenarios:
            fired_at_read = []
            loop.add_reader(near, lambda seen=fired_at_read: seen.append((near.recv(1), guard.fired)[1]))
            far.send(b"!")
            try:
                match scenario:
                    case "loop":
                        game.setup(None)
                    case "sleep":
                        game.view(State(), 0)
                    case "except Exception":
                        game.result(State())
                    case "bare except":
                        game.places(State())
                    case "generator":
                        deque(game.to_act(State()), 0)
                    case "default method":
                        with suppress(Rejected):
                            game.validate(State(), 0, Move(2))
                    case "route":
                        await blocking_route()
                    case "route that awaits":
                        await patient_route()
                    case "many short calls":
                        for _ in range(20):
                            game.turn_number(State())
                    case "core":
                        time.sleep(3 * LIMIT)  # noqa: ASYNC251
                    case "stopped":
                        game.on_leave(State(), 0, None)
            except Interrupted as interruption:
                report[scenario] = str(interruption)
                while guard.fired:  # noqa: ASYNC110
                    await asyncio.sleep(0)
                assert fired_at_read == [True]
            else:
                report[scenario] = None
                await asyncio.sleep(0.01)
            assert not guard.fired and sys.gettrace() is None
    assert (signal.getitimer(signal.ITIMER_REAL), signal.getsignal(signal.SIGALRM)) == ((0, 0), signal.SIG_DFL)
    print(json.dumps(report))


if __name__ == "__main__":
    run = {"asyncio": asyncio.run, "uvloop": uvloop.run}[sys.argv[1]]
    run(main(sys.argv[2:]))

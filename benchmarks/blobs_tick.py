"""The core's share of a tick of the blobs example, and the same with ten times the pellets on ten times the area."""

import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from benchmarks.rows import Row
from gameserver.adapters.session import Message, Session
from gameserver.adapters.switchboard import Switchboard
from gameserver.game.plugin import Plugin
from gameserver.hub.hub import Hub
from gameserver.hub.placement import LocalPlacement
from gameserver.rooms.timing import Timing
from gameserver.runtime.plugins import load_path

BLOBS = Path(__file__).parents[1] / "examples/blobs"
PLAYERS = 50
# A round has as many ticks as lie between two checkpoints.
WARM_UP, ROUNDS, TICKS = 2, 8, 30
CONFIRM_EVERY = 4


class Nobody:
    """The peer of every session. It is never called, since the messages are taken from the outbox and dropped."""

    id = address = ""

    def deliver(self, messages: Sequence[Message]) -> None:
        raise NotImplementedError

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        raise NotImplementedError

    def dismiss(self) -> None:
        raise NotImplementedError


class RulesClock:
    """Adds up the time that is spent in the game's own methods."""

    def __init__(self, plugin: Plugin) -> None:
        self.seconds = 0.0
        for name in "step", "entities", "visible_area", "result":
            setattr(plugin.game, name, self._timed(getattr(plugin.game, name)))

    def _timed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            start = time.perf_counter()
            result = method(*arguments)
            self.seconds += time.perf_counter() - start
            return result

        return call


def load_blobs(scale: int) -> Plugin:
    """Each load imports the example afresh, so each world has its own constants."""
    plugin = load_path(BLOBS).plugins["blobs"]
    constants = vars(sys.modules[type(plugin.game).__module__])
    constants |= {"PELLETS": constants["PELLETS"] * scale, "SIDE": round(constants["SIDE"] * math.sqrt(scale))}
    return plugin


def tick_seconds(plugin: Plugin) -> Iterator[tuple[float, float]]:
    """For each tick, the core's time and that of the rules. The players wander, and speak protocol 2."""
    plugins, random, rules = {plugin.name: plugin}, Random(1), RulesClock(plugin)
    hub = Hub(plugins, Timing(), random, LocalPlacement(), max_rooms=1, limit_shares=False)
    adapter = Switchboard(hub, plugins, plugin.name, Timing())
    sessions = [Session(number + 1, f"p{number}", peer=Nobody(), protocol=2) for number in range(PLAYERS)]
    room = msgspec.json.decode(adapter.request(sessions[0], "create_game", [{}], 0) or b"")
    for session in sessions[1:]:
        adapter.request(session, "join", [room], 0)
    adapter.request(sessions[0], "start_game", [room], 0)
    headings = [random.uniform(0, math.tau) for _ in sessions]
    for tick in count(1):
        now = (tick + 0.01) / 20
        headings = [heading + random.uniform(-0.2, 0.2) for heading in headings]
        for session, heading in zip(sessions, headings, strict=True):
            adapter.request(session, "input", [{"seq": tick, "dx": math.cos(heading), "dy": math.sin(heading)}], now)
        rules.seconds, start = 0, time.perf_counter()
        hub.advance(now)
        seconds = time.perf_counter() - start
        hub.take_batch()
        if len(adapter.outbox.take().messages) != PLAYERS:
            raise SystemExit("A tick of blobs did not reach every player")
        for session in sessions if tick % CONFIRM_EVERY == 0 else ():
            adapter.request(session, "confirm", [tick], now)
        yield seconds - rules.seconds, rules.seconds


def ticks() -> list[Row]:
    worlds = [tick_seconds(load_blobs(scale)) for scale in (1, 10)]
    # In turns, so that a change in the machine's speed meets both alike.
    rounds = [[list(islice(world, TICKS)) for world in worlds] for _ in range(WARM_UP + ROUNDS)][WARM_UP:]

    def micros(world: int, part: int) -> float:
        return 1e6 * statistics.median(statistics.mean(tick[part] for tick in each[world]) for each in rounds)

    figures = {"cpu": micros(0, 0), "ratio": micros(1, 0) / micros(0, 0), "rules": micros(0, 1), "more": micros(1, 1)}
    note = (
        "Ten times the pellets on ten times the area: **{ratio:.2f}** times that (target 1.5). "
        "The rules take {rules:,.0f} and {more:,.0f} µs"
    )
    return [Row("A tick of blobs, 50 players and 2,000 pellets", "The core's share", figures, note)]

"""One trial of a realtime game."""

import time
from contextlib import suppress
from random import Random
from typing import Any

import msgspec

from gameserver.game.context import Context, take_lines
from gameserver.game.plugin import Plugin, PluginError
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.netcode.history import History, Stream
from gameserver.tools.check.faults import (
    Fault,
    Trial,
    check_ending,
    check_finite,
    check_profiles,
    check_result,
    wind_watchdog,
)
from gameserver.tools.values import invent

FEWEST_TICKS, MOST_TICKS = 12, 5000
SLOW_STEPS = 3  # one or two may be the machine's fault
STORE_EVERY = 5  # ticks
MOST_BOTS = 32


def realtime_trial(plugin: Plugin, options: bytes, seed: int, players: int, seconds: float) -> Trial:
    game, trial, random = plugin.game, Trial(seed, players), Random(f"inputs {seed}")
    assert isinstance(game, RealtimeGame)
    ctx, history, shape = (
        Context(trial.names, plugin.options(options), seed),
        History(2),
        msgspec.json.schema(plugin.move_type),
    )
    ctx.rewind = lambda seat, entity: history.entity_at(ctx.tick, str(entity))
    end, slow, away = time.monotonic() + seconds, 0, set[int]()
    with trial.catching():
        wind_watchdog()
        check_profiles(plugin)
        state = game.setup(ctx)
        for seat in range(players):
            game.on_join(state, seat, ctx)
        while ctx.tick < FEWEST_TICKS or (ctx.tick < MOST_TICKS and time.monotonic() < end):
            wind_watchdog()
            before = _dump(game, state)
            check_finite(entities := game.entities(state), "an entity")
            history.record(ctx.tick, entities)
            viewer = random.choice([None, *(seat for seat in range(players) if seat not in away)])
            sight = game.visible(state, viewer)
            history.snapshot(Stream(), None if sight is None else frozenset(map(str, sight)), 0, 0)
            inputs = {}
            for seat in set(range(players)) - away:
                with suppress(Rejected, msgspec.ValidationError):
                    sent = game.bot(state, seat, random) if seat < MOST_BOTS and random.random() < 0.6 else None
                    game.validate(state, seat, sent := sent or msgspec.convert(invent(shape, random), plugin.move_type))
                    inputs[seat] = sent
            if _dump(game, state) != before:
                raise Fault("changes the state", "entities, visible, validate and bot must only read it")
            if ctx.tick % STORE_EVERY == 0:
                state = _reload(plugin, before)
            trial.moves, ctx.tick, began = list(inputs.items()), ctx.tick + 1, time.thread_time()
            game.step(state, inputs, ctx)
            if (took := time.thread_time() - began) > game.tick_seconds and (slow := slow + 1) >= SLOW_STEPS:
                raise Fault("slower than its tick", f"step took {1000 * took:.0f} ms of {1000 * game.tick_seconds:.0f}")
            take_lines(ctx)
            if (result := game.result(state)) is not None:
                check_result(result, players)
                break
            if players > 1 and random.random() < 0.02:
                seat = random.randrange(1, players)
                if seat not in away:
                    game.on_leave(state, seat, ctx)
                    away.add(seat)
                elif game.late_join:
                    game.on_join(state, seat, ctx)
                    away.remove(seat)
        check_ending(plugin, state, game.result(state) or [1] * players, options)
    if trial.fault is not None:
        trial.fault.cause += f", at tick {ctx.tick}"
    return trial


def _dump(game: RealtimeGame[Any, Any], state: Any) -> bytes:
    try:
        stored = game.dump(state)
    except (TypeError, OverflowError) as error:
        raise Fault("does not survive storing", str(error)) from None
    if type(game).dump is RealtimeGame.dump:
        check_finite(state, "the state")
    return stored


def _reload(plugin: Plugin, stored: bytes) -> Any:
    try:
        return plugin.load(stored)
    except (msgspec.ValidationError, PluginError) as error:
        raise Fault("does not survive storing", str(error)) from None

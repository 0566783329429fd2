"""magcarp as a plugin: ties the simulation to rooms, and chooses the arena's worlds."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random

import msgspec
from aiohttp.web import AbstractRouteDef
from numpy.random import Generator, default_rng

from games.magcarp import simulation
from games.magcarp.bot import pilot
from games.magcarp.entities import Entity, all_entities, visible_ids
from games.magcarp.http.answers import error_of
from games.magcarp.http.hub import Hub
from games.magcarp.http.play import Play
from games.magcarp.options import Options
from games.magcarp.orders import Orders
from games.magcarp.scores import Profile, Score, combined, one_run, places, score_of
from games.magcarp.state import State, dump_state, load_state
from games.magcarp.worlds import TICK_SECONDS, read_worlds
from gameserver import Context, Host, Outcome, RealtimeGame, Rejected

PRIVATE_ROOMS = 8  # each is a whole simulation


class Magcarp(RealtimeGame[State, Orders]):
    """Fly carpets between anomalies and gather gold, by hand or with a program."""

    title = "magcarp"
    name = "magcarp"
    min_players = 1
    max_players = 500
    tick_seconds = TICK_SECONDS
    rewind_seconds = 0
    recorded = True
    options_type = Options
    profile_type = Profile

    def __init__(self) -> None:
        self.worlds = read_worlds(
            Path(os.environ.get("GAMESERVER_MAGCARP_WORLDS") or Path(__file__).with_name("worlds.toml"))
        )
        self.pinned = os.environ.get("GAMESERVER_MAGCARP_WORLD", "").strip().lower() or None
        if self.pinned is not None and self.pinned not in self.worlds:
            raise ValueError(f"GAMESERVER_MAGCARP_WORLD is {self.pinned!r}, not one of: {', '.join(self.worlds)}")
        if not (rooms := os.environ.get("GAMESERVER_MAGCARP_ROOMS", "").strip() or str(PRIVATE_ROOMS)).isdecimal():
            raise ValueError(f"GAMESERVER_MAGCARP_ROOMS is {rooms!r}, not a whole number")
        self.max_rooms = int(rooms)
        self.first = self.worlds[self.pinned or next(iter(self.worlds))]

    def check_options(self, options: Options) -> None:
        if options.world is not None and options.world.lower() not in self.worlds:
            raise Rejected("bad_options", cause=f"the world must be one of: {', '.join(self.worlds)}")

    def standing_options(self, previous: State | None, random: Random) -> Options:
        if self.pinned is not None or previous is None or self._displaced(previous):
            return Options(self.first.id)
        if votes := Counter(world for world in previous.votes.values() if world in self.worlds):
            return Options(random.choice([world for world, count in votes.items() if count == max(votes.values())]))
        # A bot is written for one rule set, so only a vote brings the other.
        alike = [world.id for world in self.worlds.values() if world.config.rules == self.first.config.rules]
        return Options(random.choice([world for world in alike if world != previous.world.id] or alike))

    def setup(self, ctx: Context) -> State:
        options: Options = ctx.options or Options()
        world = self.worlds.get((options.world or "").lower(), self.first)  # a lobby can outlast its world
        state = simulation.begin(world, options.seconds or world.config.run_seconds, _generator(ctx))
        state.standing = not ctx.seats  # only the arena starts empty
        return state

    def on_join(self, state: State, seat: int, ctx: Context) -> None:
        simulation.add_fleet(state, seat, ctx.names[seat], _generator(ctx))

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        simulation.remove_fleet(state, seat)

    def validate(self, state: State, seat: int, sent: Orders) -> None:
        own = state.carpet_ids[state.fleet(seat)]
        for order in sent.transports:
            if order.id not in own:
                raise Rejected("not_your_carpet", f"transport {order.id[:64]} is not yours")

    def step(self, state: State, inputs: Mapping[int, Orders], ctx: Context) -> None:
        simulation.step(state, inputs, _generator(ctx))

    def entities(self, state: State) -> dict[str, Entity]:
        return all_entities(state)

    def visible(self, state: State, seat: int | None) -> list[str] | None:
        return visible_ids(state, seat)

    def result(self, state: State) -> list[int] | None:
        if state.tick < state.ticks and not self._displaced(state):
            return None
        return places([score_of(state, seat) for seat in range(len(state.teams))])

    def _displaced(self, state: State) -> bool:
        """Whether this is a run of the arena that was restored after the operator changed or pinned the worlds."""
        world = state.world
        return state.standing and (self.pinned not in (None, world.id) or self.worlds.get(world.id) != world)

    def rewards(self, state: State, seat: int) -> dict[str, int | None]:
        return msgspec.structs.asdict(score_of(state, seat))

    def settle(self, profile: Profile, outcome: Outcome) -> None:
        if outcome.run is not None:  # gold from a private room would be too easy
            world, this = outcome.options.world, one_run(msgspec.convert(outcome.rewards, Score), outcome.run)
            profile.worlds[world] = combined([profile.worlds[world], this]) if world in profile.worlds else this

    def bot(self, state: State, seat: int, random: Random) -> Orders:
        return pilot(state, seat)

    def dump(self, state: State) -> bytes:
        return dump_state(state)

    def load(self, stored: bytes, kind: type[State]) -> State:
        return load_state(stored)

    def routes(self, host: Host) -> Iterable[AbstractRouteDef]:
        return [*Play(host).table(), *Hub(host, self.worlds, self.pinned).table()]

    def refusal_fields(self, code: str) -> dict[str, int]:
        return {"errCode": error_of(code)[1]}


def _generator(ctx: Context) -> Generator:
    return default_rng(ctx.random.getrandbits(128))

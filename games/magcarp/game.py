"""magcarp as a plugin: ties the simulation to rooms, and chooses the arena's worlds."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random

import msgspec
from aiohttp.web import AbstractRouteDef
from numpy.random import Generator, default_rng

from games.magcarp import simulation
from games.magcarp.bot import pilot
from games.magcarp.contest.plan import read_plan
from games.magcarp.contest.schedule import Contest
from games.magcarp.entities import Entity, all_entities, scoreboard, visible_ids
from games.magcarp.http.answers import error_of
from games.magcarp.http.hub import Hub
from games.magcarp.http.play import Play
from games.magcarp.options import Options
from games.magcarp.orders import Orders
from games.magcarp.scores import Profile, Score, combined, one_run, places, score_of
from games.magcarp.state import State, dump_state, load_state
from games.magcarp.voting import Voting, next_world
from games.magcarp.worlds import BREAK, PLAIN, TICK_SECONDS, World, read_worlds
from gameserver import Context, Host, Outcome, RealtimeGame, Rejected

PRIVATE_ROOMS = 8  # each is a whole simulation
INCLUDED_CONTEST = "contest-2024"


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
        self.worlds = read_worlds(Path(_setting("WORLDS") or Path(__file__).with_name("worlds.toml")))
        self.pinned = _setting("WORLD").lower() or None
        if self.pinned is not None and self.pinned not in self.worlds:
            raise ValueError(f"GAMESERVER_MAGCARP_WORLD is {self.pinned!r}, not one of: {', '.join(self.worlds)}")
        if not (rooms := _setting("ROOMS") or str(PRIVATE_ROOMS)).isdecimal():
            raise ValueError(f"GAMESERVER_MAGCARP_ROOMS is {rooms!r}, not a whole number")
        self.max_rooms = int(rooms)
        self.first = self.worlds[self.pinned or next(iter(self.worlds))]
        self.contest: Contest | None = None
        if contest_file := _setting("CONTEST"):
            if self.pinned is not None:
                raise ValueError("A contest's file chooses the worlds, so unset GAMESERVER_MAGCARP_WORLD")
            self.contest = Contest(read_plan(_contest_path(contest_file), self.worlds))
            self.worlds = self.contest.plan.worlds
        self.standing_schedule = self.contest or Voting()

    def check_options(self, options: Options) -> None:
        worlds = self._public_worlds()
        if options.world is not None and options.world.lower() not in worlds:
            raise Rejected("bad_options", cause=f"the world must be one of: {', '.join(worlds)}")

    def _public_worlds(self) -> dict[str, World]:
        return self.worlds if self.contest is None else self.contest.public_worlds() or {PLAIN.id: PLAIN}

    def standing_options(self, previous: State | None, random: Random) -> Options:
        """It is not asked in a contest, whose schedule chooses."""
        if self.pinned is not None or previous is None or self._displaced(previous):
            return Options(self.first.id)
        return Options(next_world(previous, self.worlds, self.first, random))

    def setup(self, ctx: Context) -> State:
        options: Options = ctx.options or Options()
        is_arena = not ctx.seats  # only the arena starts empty
        worlds = {**self.worlds, BREAK.id: BREAK} if is_arena else self._public_worlds()
        default = worlds.get(self.first.id) or next(iter(worlds.values()))
        world = worlds.get((options.world or "").lower(), default)  # a lobby can outlast its world
        state = simulation.begin(world, options.seconds or world.config.run_seconds, _generator(ctx))
        state.standing = is_arena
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

    def spectator_delay(self, state: State) -> float:
        return state.watch_delay

    def live_entities(self, state: State) -> dict[str, Entity]:
        return scoreboard(state)

    def result(self, state: State) -> list[int] | None:
        if state.tick < state.ticks and not self._displaced(state):
            return None
        return places([score_of(state, seat) for seat in range(len(state.teams))])

    def _displaced(self, state: State) -> bool:
        """Whether this is a run of the arena that was restored after a change to the worlds, the pin or the contest."""
        if not state.standing or self.contest is not None:
            return False
        world = state.world
        return state.round is not None or self.pinned not in (None, world.id) or self.worlds.get(world.id) != world

    def rewards(self, state: State, seat: int) -> dict[str, int | None]:
        return msgspec.structs.asdict(score_of(state, seat))

    def settle(self, profile: Profile, outcome: Outcome) -> None:
        # Gold from a private room would be too easy.
        if outcome.run is not None and outcome.options.world != BREAK.id:
            world, this = outcome.options.world, one_run(msgspec.convert(outcome.rewards, Score), outcome.run)
            profile.worlds[world] = combined([profile.worlds[world], this]) if world in profile.worlds else this

    def bot(self, state: State, seat: int, random: Random) -> Orders:
        return pilot(state, seat)

    def dump(self, state: State) -> bytes:
        return dump_state(state)

    def load(self, stored: bytes, kind: type[State]) -> State:
        return load_state(stored)

    def routes(self, host: Host) -> Iterable[AbstractRouteDef]:
        return [*Play(host, self.contest).table(), *Hub(host, self.worlds, self.pinned, self.contest).table()]

    def refusal_fields(self, code: str) -> dict[str, int]:
        return {"errCode": error_of(code)[1]}


def _generator(ctx: Context) -> Generator:
    return default_rng(ctx.random.getrandbits(128))


def _setting(name: str) -> str:
    return os.environ.get(f"GAMESERVER_MAGCARP_{name}", "").strip()


def _contest_path(setting: str) -> Path:
    """The included file goes by its bare name, since an installed package is in no known place."""
    return Path(__file__).with_name(f"{setting}.toml") if setting == INCLUDED_CONTEST else Path(setting)

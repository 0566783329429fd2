"""Skirmish: a small top-down shooter, and the model for realtime games."""

import math
from collections.abc import Mapping
from random import Random
from typing import Annotated

import msgspec

from gameserver import Context, Policy, RealtimeGame, Sync

WIDTH, HEIGHT, RADIUS = 800, 600, 16
SPEED = 9  # in one input
RANGE, DAMAGE, FULL_HP = 450, 25, 100
RELOAD_TICKS, RESPAWN_TICKS = 8, 40

Axis = Annotated[float, msgspec.Meta(ge=-1, le=1)]
Coordinate = Annotated[float, msgspec.Meta(ge=-100_000, le=100_000)]
Position = Annotated[float, Sync(step=0.1)]
Count = Annotated[int, Sync(blend="none")]  # never drawn as a fraction


class Options(msgspec.Struct):
    kills: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 10
    seconds: Annotated[int, msgspec.Meta(ge=1, le=3600)] = 180
    rewind: bool = True
    teams: Annotated[bool, msgspec.Meta(description="Two sides, each with one score")] = False


class Point(msgspec.Struct):
    x: Coordinate
    y: Coordinate


class Input(msgspec.Struct):
    dx: Axis = 0
    dy: Axis = 0
    fire: Point | bool | None = None  # at a point of the map, or with true straight ahead


class Shot(msgspec.Struct):
    tick: int
    x: float  # where it ended
    y: float


class Fighter(msgspec.Struct):
    owner: int
    x: Position
    y: Position
    hp: Count = FULL_HP
    kills: Count = 0
    shot: Shot | None = None


class Soldier(msgspec.Struct):
    """What the server knows of a seat. Clients get only its fighter, which is a new entity in each life."""

    id: int
    fighter: Fighter
    team: int | None = None
    playing: bool = True
    heading: tuple[float, float] = (1, 0)
    ready_at: int = 0  # the tick of its next shot, or of its next life


class State(msgspec.Struct):
    options: Options
    tick: int = 0
    soldiers: dict[int, Soldier] = {}


class Skirmish(RealtimeGame[State, Input]):
    """A quick top-down shooter that plays well on a bad connection."""

    name = "skirmish"
    min_players = 2
    max_players = 8
    tick_seconds = 0.05
    options_type = Options

    def room_policy(self, options: Options, default: Policy, *, public: bool) -> Policy:
        return msgspec.structs.replace(default, teams=2) if options.teams else default

    def setup(self, ctx: Context) -> State:
        return State(ctx.options or Options())

    def on_join(self, state: State, seat: int, ctx: Context) -> None:
        if seat in state.soldiers:
            state.soldiers[seat].playing = True
        else:
            state.soldiers[seat] = _recruit(seat, ctx.teams[seat] if state.options.teams else None, 0, ctx)

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        soldier = state.soldiers[seat]  # it dies, so leaving and returning heals nobody
        soldier.playing, soldier.fighter.hp, soldier.ready_at = False, 0, state.tick + RESPAWN_TICKS

    def step(self, state: State, inputs: Mapping[int, Input], ctx: Context) -> None:
        state.tick += 1
        for seat, soldier in state.soldiers.items():
            if soldier.playing and not soldier.fighter.hp and state.tick >= soldier.ready_at:
                state.soldiers[seat] = _recruit(seat, soldier.team, soldier.fighter.kills, ctx)
        # Chosen before any shot lands, so that two who fire in one tick both do.
        acting = [(soldier, inputs[seat]) for seat, soldier in _alive(state).items() if seat in inputs]
        for soldier, sent in acting:
            fighter = soldier.fighter
            fighter.x, fighter.y = walk(fighter.x, fighter.y, sent.dx, sent.dy)
            soldier.heading = (sent.dx, sent.dy) if sent.dx or sent.dy else soldier.heading
        firing = [(soldier, sent.fire) for soldier, sent in acting if sent.fire and state.tick >= soldier.ready_at]
        for soldier, aim in firing:
            fighter = soldier.fighter
            _shoot(
                state,
                soldier,
                (aim.x - fighter.x, aim.y - fighter.y) if isinstance(aim, Point) else soldier.heading,
                ctx,
            )

    def entities(self, state: State) -> dict[int, Fighter]:
        """On a team, the fighter of one who has left stays, since its kills still count."""
        return {each.id: each.fighter for each in state.soldiers.values() if each.playing or each.team is not None}

    def result(self, state: State) -> list[int] | None:
        soldiers = state.soldiers.values()
        kills = _team_scores(state) if state.options.teams else [soldier.fighter.kills for soldier in soldiers]
        if max(kills) < state.options.kills and state.tick < state.options.seconds / self.tick_seconds:
            return None
        places = [1 + sum(other > own for other in kills) for own in kills]
        return [places[seat if soldier.team is None else soldier.team] for seat, soldier in enumerate(soldiers)]

    def bot(self, state: State, seat: int, random: Random) -> Input | None:
        """Circles the nearest rival at a distance, and misses now and then."""
        me = state.soldiers[seat].fighter
        if not (rivals := [soldier.fighter for soldier in _rivals(state, state.soldiers[seat])]):
            return None
        rival = min(rivals, key=lambda rival: math.hypot(rival.x - me.x, rival.y - me.y))
        far = math.hypot(rival.x - me.x, rival.y - me.y) > RANGE / 2
        angle = math.atan2(rival.y - me.y, rival.x - me.x) + (0.5 if far else 1.8) * (-1) ** (state.tick // 40 + seat)
        aim = Point(random.gauss(rival.x, RADIUS), random.gauss(rival.y, RADIUS)) if random.random() < 0.08 else None
        return Input(math.cos(angle), math.sin(angle), aim)


def walk(x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """One input's move, which clients repeat to predict. It ends on a tenth, as snapshots do."""
    pace = SPEED / max(1, math.sqrt(dx * dx + dy * dy))
    x, y = min(max(x + dx * pace, RADIUS), WIDTH - RADIUS), min(max(y + dy * pace, RADIUS), HEIGHT - RADIUS)
    return math.floor(x * 10 + 0.5) / 10, math.floor(y * 10 + 0.5) / 10


def _recruit(seat: int, team: int | None, kills: int, ctx: Context) -> Soldier:
    """A team's soldiers appear in its own half."""
    left, right = (0, WIDTH) if team is None else (team * WIDTH // 2, (team + 1) * WIDTH // 2)
    x, y = ctx.random.randint(left + RADIUS, right - RADIUS), ctx.random.randint(RADIUS, HEIGHT - RADIUS)
    return Soldier(ctx.new_id(), Fighter(seat, x, y, kills=kills), team)


def _alive(state: State) -> dict[int, Soldier]:
    return {seat: soldier for seat, soldier in state.soldiers.items() if soldier.playing and soldier.fighter.hp}


def _rivals(state: State, own: Soldier) -> list[Soldier]:
    others = [soldier for soldier in _alive(state).values() if soldier is not own]
    return [soldier for soldier in others if own.team is None or soldier.team != own.team]


def _team_scores(state: State) -> list[int]:
    return [sum(each.fighter.kills for each in state.soldiers.values() if each.team == team) for team in (0, 1)]


def _shoot(state: State, shooter: Soldier, direction: tuple[float, float], ctx: Context) -> None:
    """The ray hits the first rival in its way, where the shooter saw them. It passes through teammates."""
    me, angle = shooter.fighter, math.atan2(direction[1], direction[0])
    cos, sin = math.cos(angle), math.sin(angle)
    reach, victim = float(RANGE), None
    for rival in _rivals(state, shooter):
        seen = ctx.rewind(me.owner, rival.id) if state.options.rewind else msgspec.structs.asdict(rival.fighter)
        if seen is not None:
            x, y = seen["x"] - me.x, seen["y"] - me.y
            if 0 <= x * cos + y * sin < reach and abs(x * sin - y * cos) <= RADIUS:
                reach, victim = x * cos + y * sin, rival
    me.shot = Shot(state.tick, round(me.x + reach * cos), round(me.y + reach * sin))
    shooter.ready_at = max(shooter.ready_at, state.tick + RELOAD_TICKS)
    if victim is not None:
        victim.fighter.hp -= DAMAGE
        if not victim.fighter.hp:
            victim.ready_at = state.tick + RESPAWN_TICKS
            me.kills += 1

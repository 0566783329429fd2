"""The rules."""

import math
from collections.abc import Mapping
from random import Random
from typing import ClassVar

import msgspec

from gameserver import Context, Policy, RealtimeGame
from gameserver_blobs.bot import choose_input
from gameserver_blobs.world import MAX_MASS, PELLETS, SIDE, START_MASS, Blob, Options, Pellet, Scoreboard, State, Steer

TICKS_PER_SECOND = 20
RETURN_SECONDS = 15


class Blobs(RealtimeGame[State, Steer]):
    """Eat pellets and smaller blobs, and keep away from larger ones."""

    name = "blobs"
    min_players = 1
    max_players = 50
    tick_seconds = 1 / TICKS_PER_SECOND
    rewind_seconds = 0
    options_type = Options
    texts: ClassVar = {
        "en": {
            "welcome": "Eat pellets and smaller blobs. The greatest mass within {seconds} seconds wins.",
            "eaten": "{eater} ate you. You start again.",
        }
    }

    def room_policy(self, options: Options, default: Policy, *, public: bool) -> Policy:
        """A public world takes newcomers, and stands still for nobody. A private one takes them by default."""
        if not public:
            return default
        return msgspec.structs.replace(
            default, open_table=True, clock_runs_when_away=True, return_seconds=RETURN_SECONDS
        )

    def setup(self, ctx: Context) -> State:
        state = State(Scoreboard(ctx.options.seconds))
        for _ in range(PELLETS):
            _scatter_pellet(state, ctx)
        return state

    def on_join(self, state: State, seat: int, ctx: Context) -> None:
        _spawn(state, seat, ctx)
        state.scores.setdefault(seat, START_MASS)
        _post_scores(state)
        ctx.tell([seat], "welcome", seconds=state.scoreboard.seconds_left)

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        del state.blobs[seat]
        _post_scores(state)

    def step(self, state: State, inputs: Mapping[int, Steer], ctx: Context) -> None:
        # A seat that has sent nothing is not in `inputs`, and its blob stands still.
        for seat, steer in inputs.items():
            _move(state.blobs[seat], steer)
        for blob in state.blobs.values():
            _eat_pellets(state, blob, ctx)
        _eat_blobs(state, ctx)
        # Everybody is sent the scoreboard when it changes, so it changes once a second and not with each pellet.
        if ctx.tick % TICKS_PER_SECOND == 0:
            state.scoreboard.seconds_left -= 1
            _post_scores(state)

    def entities(self, state: State) -> dict[int | str, Scoreboard | Blob | Pellet]:
        entities: dict[int | str, Scoreboard | Blob | Pellet] = {"scoreboard": state.scoreboard}
        for patch in state.patches.values():
            entities.update(patch.items())
        for blob in state.blobs.values():
            entities[blob.id] = blob
        return entities

    def visible_area(self, state: State, seat: int | None) -> list[tuple[float, float, float]]:
        """A spectator has no circle, and so cannot tell a player where the others are."""
        if seat is None:
            return []
        blob = state.blobs[seat]
        return [(blob.x, blob.y, blob.sight)]

    def result(self, state: State) -> list[int] | None:
        if state.scoreboard.seconds_left > 0:
            return None
        scores = state.scores
        return [1 + sum(other > scores[seat] for other in scores.values()) for seat in sorted(scores)]

    def rewards(self, state: State, seat: int) -> dict[str, int]:
        return {"score": state.scores[seat]}

    def bot(self, state: State, seat: int, random: Random) -> Steer:
        return choose_input(state, seat)


def _scatter_pellet(state: State, ctx: Context) -> None:
    pellet = Pellet(ctx.random.randint(0, SIDE), ctx.random.randint(0, SIDE))
    state.patch_of(pellet)[ctx.new_id()] = pellet


def _spawn(state: State, seat: int, ctx: Context) -> None:
    """Each life has a new id, so that clients do not glide the blob across the world."""
    state.blobs[seat] = Blob(ctx.new_id(), seat, ctx.random.randint(0, SIDE), ctx.random.randint(0, SIDE))


def _move(blob: Blob, steer: Steer) -> None:
    """A diagonal is no faster than a straight line. Tenths keep the snapshots of protocol 1 short too."""
    pace = blob.speed / max(1, math.hypot(steer.dx, steer.dy))
    blob.x = round(min(max(blob.x + steer.dx * pace, 0), SIDE), 1)
    blob.y = round(min(max(blob.y + steer.dy * pace, 0), SIDE), 1)


def _eat_pellets(state: State, blob: Blob, ctx: Context) -> None:
    """A blob eats the pellets that it covers, and as many new ones appear anywhere."""
    eaten = state.pellets_near(blob, blob.radius)
    if not eaten:
        return
    for key, pellet in eaten.items():
        del state.patch_of(pellet)[key]
        _scatter_pellet(state, ctx)
    _grow(state, blob, len(eaten))
    # Only the eater is told. Those who are near see the pellets go, and the others are not to know.
    ctx.emit("ate_pellets", {"count": len(eaten)}, to=[blob.owner])


def _eat_blobs(state: State, ctx: Context) -> None:
    """A blob eats those that it outweighs and whose centre it covers. The heaviest eats first."""
    waiting = sorted(state.blobs.values(), key=lambda blob: blob.mass)
    while waiting:
        eater = waiting.pop()
        reach = eater.radius
        for victim in [blob for blob in waiting if eater.distance_to(blob) <= reach and eater.outweighs(blob)]:
            waiting.remove(victim)
            _grow(state, eater, victim.mass)
            _spawn(state, victim.owner, ctx)
            meal = {"eater": eater.owner, "victim": victim.owner, "mass": victim.mass}
            ctx.emit("ate_blob", meal, to=[eater.owner, victim.owner])
            ctx.tell([victim.owner], "eaten", eater=ctx.names[eater.owner])


def _grow(state: State, blob: Blob, mass: int) -> None:
    blob.mass = min(blob.mass + mass, MAX_MASS)
    state.scores[blob.owner] = max(state.scores[blob.owner], blob.mass)


def _post_scores(state: State) -> None:
    state.scoreboard.scores = {seat: state.scores[seat] for seat in state.blobs}

"""The two games that every server is given. js/colyseus.js and js/boardgame.js have the same rules."""

from collections.abc import Mapping
from typing import Annotated

import msgspec

from gameserver import Action, Context, RealtimeGame, Sync, TurnGame

SIDE = 1000


class Play(Action, tag="play"):
    slot: int


class Deal(msgspec.Struct):
    hands: list[list[int]]
    top: int = 0
    moves: int = 0


class Hands(TurnGame[Deal, Play]):
    """Play a card and draw one; then all pass the card in that slot to the left. So every view changes in secret."""

    name = "hands"
    min_players = max_players = 4
    turn_seconds = 600  # the first rooms wait while the last are seated

    def setup(self, ctx: Context) -> Deal:
        return Deal([[ctx.random.randrange(52) for _ in range(5)] for _ in range(4)])

    def to_act(self, state: Deal) -> list[int]:
        return [state.moves % 4]

    def legal_actions(self, state: Deal, seat: int) -> list[Play]:
        return [Play(slot) for slot in range(5)]

    def apply(self, state: Deal, seat: int, action: Play, ctx: Context) -> None:
        passed = [hand[action.slot] for hand in state.hands]
        state.top, passed[seat] = passed[seat], ctx.random.randrange(52)
        for index, hand in enumerate(state.hands):
            hand[action.slot] = passed[index - 1]
        state.moves += 1

    def view(self, state: Deal, seat: int | None) -> dict[str, object]:
        return {"hand": [] if seat is None else state.hands[seat], "top": state.top, "moves": state.moves}

    def result(self, state: Deal) -> None:
        return None


class Steer(msgspec.Struct):
    dx: int
    dy: int


class Walker(msgspec.Struct):
    x: Annotated[float, Sync(step=0.0001)]
    y: Annotated[float, Sync(step=0.0001)]


class Field(msgspec.Struct):
    walkers: dict[int, Walker] = {}
    steering: dict[int, Steer] = {}


class Walk(RealtimeGame[Field, Steer]):
    """Everybody keeps walking where they last steered."""

    name = "walk"
    min_players, max_players = 1, 8

    def setup(self, ctx: Context) -> Field:
        return Field()

    def on_join(self, state: Field, seat: int, ctx: Context) -> None:
        state.walkers[seat] = Walker(ctx.random.uniform(0, SIDE), ctx.random.uniform(0, SIDE))
        state.steering[seat] = Steer(1, 1)

    def on_leave(self, state: Field, seat: int, ctx: Context) -> None:
        del state.walkers[seat], state.steering[seat]

    def step(self, state: Field, inputs: Mapping[int, Steer], ctx: Context) -> None:
        state.steering.update(inputs)
        for seat, walker in state.walkers.items():
            steer = state.steering[seat]
            walker.x, walker.y = (walker.x + steer.dx * 2.5) % SIDE, (walker.y + steer.dy * 2.5) % SIDE

    def entities(self, state: Field) -> dict[int, Walker]:
        return state.walkers

    def result(self, state: Field) -> None:
        return None

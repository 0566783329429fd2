"""The course of a match: dealing, turns, finishing order and prizes."""

from collections.abc import Iterable
from random import Random
from typing import NotRequired, TypedDict

from aiohttp.web import AbstractRouteDef
from msgspec.structs import replace

from games.gatovid import bot
from games.gatovid.cards import DECK, EMPTY, Body, Card
from games.gatovid.plays import carry_out, legal_plays, read_play
from games.gatovid.profile import BOT_PICTURE, Profile
from games.gatovid.routes import DataRoutes
from games.gatovid.state import HAND_SIZE, PILES, Discard, Move, Pass, PlayCard, State
from games.gatovid.texts import TEXTS
from gameserver import Context, Host, Outcome, Rejected, TurnGame

COINS_PER_RIVAL_BEATEN = 10


class View(TypedDict):
    """The bodies are by player's name. A spectator has no hand."""

    hand: NotRequired[list[Card]]
    bodies: dict[str, Body]


class Gatovid(TurnGame[State, Move]):
    """Grow four healthy organs while your rivals infect and steal them."""

    name = "gatovid"
    min_players = 2
    max_players = 6
    min_humans = 2
    profile_type = Profile
    texts = TEXTS
    origins = ("https://unizar-30226-2021-07.github.io",)

    def setup(self, ctx: Context) -> State:
        seats = range(ctx.seats)
        state = State(
            names=list(ctx.names),
            deck=ctx.random.sample(DECK, len(DECK)),
            hands=[[] for _ in seats],
            bodies=[[EMPTY for _ in PILES] for _ in seats],
            turn=ctx.random.choice(seats),
        )
        for seat in seats:
            _refill(state, seat)
        return state

    def to_act(self, state: State) -> list[int]:
        return [state.turn]

    def turn_number(self, state: State) -> int:
        return state.turns

    def legal_actions(self, state: State, seat: int) -> list[Move]:
        discards = [Discard(slot) for slot in range(len(state.hands[seat]))]
        if state.discarding:
            return [*discards, Pass()]
        return [*discards, *(action for action, _ in legal_plays(state, seat))]

    def validate(self, state: State, seat: int, action: Move) -> None:
        if not isinstance(action, PlayCard | Discard):
            if not state.discarding:
                raise Rejected("nothing_discarded")
        elif not 0 <= action.slot < len(state.hands[seat]):
            raise Rejected("no_such_card")
        elif isinstance(action, PlayCard):
            if state.discarding:
                raise Rejected("already_discarding")
            read_play(state, seat, action)

    def apply(self, state: State, seat: int, action: Move, ctx: Context) -> None:
        if isinstance(action, Discard):
            state.deck.append(state.hands[seat].pop(action.slot))
            state.discarding = True
            return
        if isinstance(action, PlayCard):
            play = read_play(state, seat, action)
            del state.hands[seat][action.slot]
            carry_out(play, ctx.random)
            targets = {f"target{n}": state.names[spot.seat] for n, spot in enumerate(play.spots, 1)}
            ctx.say(f"played_{play.card.kind}", player=state.names[seat], **targets)
            _seat_finishers(state, ctx)
        _end_turn(state)

    def on_timeout(self, state: State, seat: int, ctx: Context) -> Move:
        return Pass() if state.discarding else Discard(ctx.random.randrange(len(state.hands[seat])))

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        state.left.append(seat)
        _return_cards(state, seat)
        if seat == state.turn:
            _end_turn(state)

    def on_rename(self, state: State, seat: int, name: str) -> None:
        state.names[seat] = name

    def view(self, state: State, seat: int | None) -> View:
        bodies = {name: state.bodies[other] for other, name in enumerate(state.names) if other not in state.left}
        return {"bodies": bodies} if seat is None else {"hand": state.hands[seat], "bodies": bodies}

    def places(self, state: State) -> list[int | None]:
        return [state.finished.index(seat) + 1 if seat in state.finished else None for seat in range(len(state.names))]

    def result(self, state: State) -> list[int] | None:
        if not state.finished or len(state.playing) > 1:  # with no finisher, being left alone wins nothing
            return None
        order = [
            *state.finished,
            *state.playing,
            *(seat for seat in reversed(state.left) if seat not in state.finished),
        ]
        return [order.index(seat) + 1 for seat in range(len(state.names))]

    def rewards(self, state: State, seat: int) -> dict[str, int | None]:
        place = (self.result(state) or self.places(state))[seat]
        return {"coins": None if place is None else COINS_PER_RIVAL_BEATEN * (len(state.names) - place)}

    def bot(self, state: State, seat: int, random: Random) -> Move:
        return bot.choose(state, seat, random)

    def resample(self, state: State, seat: int, random: Random) -> State:
        unseen = [*state.deck, *(card for other, hand in enumerate(state.hands) if other != seat for card in hand)]
        unseen.sort(key=DECK.index)  # so that the new deal owes nothing to the true order
        random.shuffle(unseen)
        hands = [
            list(hand) if other == seat else [unseen.pop() for _ in hand] for other, hand in enumerate(state.hands)
        ]
        bodies = [list(body) for body in state.bodies]
        return replace(state, deck=unseen, hands=hands, bodies=bodies, finished=[*state.finished], left=[*state.left])

    def player_info(self, profile: Profile, *, own: bool, is_ai: bool) -> dict[str, object]:
        picture: dict[str, object] = {"picture": BOT_PICTURE if is_ai else profile.picture}
        return picture | {"board": profile.board} if own else picture

    def settle(self, profile: Profile, outcome: Outcome) -> None:
        profile.coins += outcome.rewards["coins"] or 0
        profile.games += 1
        profile.wins += outcome.place == 1
        profile.playtime_mins += int(outcome.seconds // 60)

    def routes(self, host: Host) -> Iterable[AbstractRouteDef]:
        return DataRoutes(host).table()


def _refill(state: State, seat: int) -> None:
    missing = HAND_SIZE - len(state.hands[seat])
    state.hands[seat] += state.deck[:missing]
    del state.deck[:missing]


def _return_cards(state: State, seat: int) -> None:
    state.deck += [*state.hands[seat], *(card for pile in state.bodies[seat] for card in pile.cards)]
    state.hands[seat], state.bodies[seat] = [], [EMPTY for _ in PILES]


def _seat_finishers(state: State, ctx: Context) -> None:
    """One card can complete two bodies. The player of the card comes first, then turn order decides."""
    for seat in state.playing:
        if all(pile.healthy for pile in state.bodies[seat]):
            state.finished.append(seat)
            _return_cards(state, seat)
            ctx.say("player_finished", player=state.names[seat], place=len(state.finished))


def _end_turn(state: State) -> None:
    state.turns += 1
    state.discarding = False
    playing = state.playing
    if playing and playing[0] == state.turn:
        _refill(state, state.turn)
        playing.append(playing.pop(0))
    for seat in (*playing, *playing):
        if state.hands[seat]:
            state.turn = seat
            return
        _refill(state, seat)  # a player with no cards only draws

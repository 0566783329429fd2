"""A bot that tries each card one move ahead. It reads only the bodies and its own hand."""

from random import Random

from msgspec.structs import replace

from games.gatovid.cards import Body, Card
from games.gatovid.plays import Play, carry_out, legal_plays
from games.gatovid.state import Discard, Move, Pass, State

_WIN = 1000
_FREE_TURN = 4  # what a latex glove is worth
_RIVALS_WEIGHT = 0.7  # with several rivals, harming one helps the others as much as the bot


def choose(state: State, seat: int, random: Random) -> Move:
    hand = state.hands[seat]
    if not state.discarding:
        now = _standing(state, seat)
        gains = {action: _outlook(play, random) - now for action, play in legal_plays(state, seat)}
        if gains and gains[best := max(gains, key=gains.__getitem__)] > 0:
            return best
    for slot, card in enumerate(hand):
        if not _worth_keeping(card, state.bodies[seat]):
            return Discard(slot)
    return Pass() if state.discarding else Discard(random.randrange(len(hand)))


def _outlook(play: Play, random: Random) -> float:
    state = play.state
    trial = replace(state, deck=[], hands=[[] for _ in state.hands], bodies=[list(body) for body in state.bodies])
    carry_out(play._replace(state=trial), random)
    return _standing(trial, play.seat) + _FREE_TURN * (play.card.kind == "latex_glove")


def _standing(state: State, seat: int) -> float:
    rivals = [_worth(state.bodies[rival]) for rival in state.rivals(seat)]
    threat = (max(rivals) + sum(rivals) / len(rivals)) / 2
    return _worth(state.bodies[seat]) - _RIVALS_WEIGHT * threat


def _worth(body: Body) -> float:
    healthy = sum(pile.healthy for pile in body)
    if healthy == len(body):
        return _WIN
    medicines = sum(len(pile.modifiers) for pile in body if pile.healthy)
    return 8 * healthy + healthy**2 + 4 * sum(pile.infected for pile in body) + 2 * medicines


def _worth_keeping(card: Card, body: Body) -> bool:
    if card.kind == "organ":
        return all(pile.organ != card for pile in body)
    return card.kind in ("organ_thief", "medical_error") or card.color == "all"

"""Plays the steps of a turn game on the room's engine, as a room would."""

import hashlib
import math
from typing import Any, NamedTuple, Self

import msgspec

from gameserver.engine.turn import Turn
from gameserver.engine.turns import TurnEngine
from gameserver.game.announcements import Announcement
from gameserver.game.context import take_announcements
from gameserver.game.refusals import Rejected
from gameserver.tools.check.seating import Seating
from gameserver.tools.check.steps import Due, Join, Leave, Move, Step
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import pack

_decode_turn = msgspec.msgpack.Decoder(Turn).decode


class Position(NamedTuple):
    """A match between two steps, as a restart would find it."""

    state: bytes
    turn: bytes
    places: list[int | None]
    now: float
    chance: tuple[Any, ...]
    seating: Seating


class Match:
    def __init__(self, subject: Subject, seating: Seating, seed: int) -> None:
        self.seating = seating
        self.context = seating.context(seed)
        self.engine = TurnEngine.untimed(subject.plugin, seating.policy, self.context)
        self._is_closed = False
        self._needs_review = False

    @classmethod
    def set_up(cls, subject: Subject, seating: Seating, seed: int) -> Self:
        """Unlike a room, this keeps the very state that `setup` made, to find what storing would change."""
        match = cls(subject, seating, seed)
        match.engine.set_up(match.engine.game.setup(match.context), len(seating.seats))
        match._needs_review = True
        return match

    @classmethod
    def resume(cls, subject: Subject, position: Position, *, state: Any = None, seed: int | None = None) -> Self:
        """A match of its own from that position, perhaps with another state or with other chance."""
        match = cls(subject, position.seating, seed or 0)
        engine = match.engine
        engine.state = subject.plugin.load(position.state) if state is None else state
        engine.turn, engine.places = _decode_turn(position.turn), position.places.copy()
        engine.skip_to(position.now)
        if seed is None:
            match.context.random.setstate(position.chance)
        return match

    def save(self, stored_state: bytes) -> Position:
        engine, context = self.engine, self.context
        turn, chance = msgspec.msgpack.encode(engine.turn), context.random.getstate()
        return Position(stored_state, turn, engine.places.copy(), context.now, chance, self.seating)

    @property
    def is_over(self) -> bool:
        return self._is_closed or self.engine.is_over

    # Steps

    def allows(self, step: Step) -> bool:
        engine = self.engine
        if isinstance(step, Due):
            return engine.due_at < math.inf
        # What is due runs before any command.
        if self.context.now + step.wait >= engine.due_at:
            return False
        if not isinstance(step, Move):
            return self.seating.allows(step)
        try:
            engine.check(step.seat, step.action)
        except Rejected:
            return False
        return step.seat in self.seating.present

    def time_of(self, step: Step) -> float:
        return self.engine.due_at if isinstance(step, Due) else self.context.now + step.wait

    def begin(self, step: Step) -> None:
        """Let the rules change the state. `review` must follow."""
        engine = self.engine
        engine.skip_to(self.time_of(step))
        if isinstance(step, Join | Leave):
            # Positions and other matches share the seating for as long as it stays the same.
            self.seating = self.seating.copy()
        match step:
            case Move(seat, action):
                engine.apply(seat, action)
            case Join():
                self.seating.join(step, engine, self.context)
            case Leave():
                self._is_closed = self.seating.leave(step, engine, self.context)
            case Due():
                for seat in engine.begin_due(now=0):
                    if engine.is_late(seat):
                        engine.time_out(seat, now=0)
        self._needs_review = not self._is_closed and not isinstance(step, Due)

    def review(self) -> list[Announcement]:
        """Gives what the rules have said, told and emitted in the step."""
        if self._needs_review:
            self._needs_review = False
            # The engine has not met the context yet if only `setup` has run.
            if self.context.cancelled:
                self.engine.cancelled = True
            else:
                self.engine.review(now=0)
        return take_announcements(self.context)

    def play(self, step: Step) -> list[Announcement]:
        self.begin(step)
        return self.review()

    # Comparing

    def picture(self) -> bytes:
        """What must be the same in two matches that have gone the same way.

        Two equal states need not `dump` to equal bytes, so such a game is judged by what it shows.
        """
        engine, game = self.engine, self.engine.game
        if not engine.plugin.has_own_format:
            return pack(engine.state)
        if self.context.cancelled or self._is_closed:
            return pack(None)
        viewers = [*self.seating.present, None]
        views = {"spectator" if seat is None else f"seat {seat}": game.view(engine.state, seat) for seat in viewers}
        return pack({"view": views, "result": game.result(engine.state)})


def digest(picture: bytes, legal_actions: object) -> bytes:
    """The order of the legal actions counts, because a timeout draws from them."""
    return hashlib.blake2b(picture + pack(legal_actions), digest_size=8).digest()

"""A step that has been played, with all that it takes to play it again in another way."""

from random import Random
from typing import NamedTuple

from gameserver.game.announcements import Announcement
from gameserver.tools.check.match import Match, Position
from gameserver.tools.check.steps import Step
from gameserver.tools.check.subject import Subject


class World(NamedTuple):
    """One way in which a step could have gone."""

    match: Match
    announcements: list[Announcement]


class Played(NamedTuple):
    """`before` and `step` are None for `setup`."""

    subject: Subject
    before: Position | None
    step: Step | None
    true: World

    def has_drawn(self) -> bool:
        """Whether the step has used `ctx.random`."""
        match = self.true.match
        chance = Random(match.seating.seed).getstate() if self.before is None else self.before.chance
        return chance != match.context.random.getstate()

    def with_other_chance(self, random: Random) -> World:
        seed = random.getrandbits(32)
        if self.before is None or self.step is None:
            other = Match.set_up(self.subject, self.true.match.seating, seed)
        else:
            other = Match.resume(self.subject, self.before, seed=seed)
            other.begin(self.step)
        return World(other, other.review())

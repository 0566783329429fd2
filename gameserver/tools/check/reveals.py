"""Finds leaks in the events and the lines of chat that a step makes.

A step may reveal a secret, as a showdown does. So a line is blamed only for telling of something that is still in the
state afterwards, that the seat's view does not show, and that `resample` still deals anew. A card that a player gives
up may be named as it goes, even if it goes back into the deck.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any, NamedTuple

import msgspec

from gameserver.game.announcements import Announcement, GameEvent, is_for
from gameserver.game.stored_fields import Path, show_path
from gameserver.tools.check.deals import keeps_apart
from gameserver.tools.check.faults import Fault, GameWarning
from gameserver.tools.check.leaks import resample, type_name
from gameserver.tools.check.match import Match
from gameserver.tools.check.played import Played, World
from gameserver.tools.check.steps import Move, Step
from gameserver.tools.check.traced_context import Origin
from gameserver.tools.check.trees import differences, first_difference, leaves, pack, plain, plain_state, value_at

# So many deals are drawn from each of two states, to see whether both can put the same value in a place.
MAX_DEALS = 100
# A step is played again with so many other seeds. Half of them must give a value other than the true one.
OTHER_SEEDS = 24
# Both are costly, so in one trial each is done only this often for the same lines and events.
LOOKS_PER_TRIAL = 2

_ADVICE = (
    "If the seat is meant to learn that, as with a hit or a miss, store what is told in a field of its own in the "
    "state, and have resample keep that field"
)

Heard = list[tuple[str, Any]]
"""Each event's name and data, and each line's code and fields."""


class Leak(NamedTuple):
    origin: Origin
    key: Path
    """The event's name or the line's code, and then the part of it that tells."""
    secret: str
    public: bool
    """Every seat hears it. Otherwise the game has chosen this seat, so it gets only a warning."""


@contextmanager
def inconclusive() -> Iterator[None]:
    """The rules need not be able to play on from a state that the checker has made up."""
    try:
        yield
    except Fault:
        raise
    except Exception:
        pass


def check_announcements(played: Played, looks: Counter[str], random: Random) -> None:
    """Look at them as one of the seats hears them. `looks` counts the costly looks of the trial."""
    match = played.true.match
    if not played.true.announcements or match.is_over or not match.seating.present:
        return
    reveals = _Reveals(played, random.choice(match.seating.present), looks)
    reveals.check_other_secrets(random)
    reveals.check_other_action(random)
    if played.has_drawn():
        reveals.check_other_chance(random)


class _Reveals:
    def __init__(self, played: Played, seat: int, looks: Counter[str]) -> None:
        self._subject, self._before, self._step, self._true = played
        self._played, self._seat, self._looks = played, seat, looks
        # The seats that are present both before and after the step.
        self._stayed = self._true.match.seating.present
        if self._before is not None:
            self._stayed = [each for each in self._stayed if each in self._before.seating.present]
        self._state = plain_state(self._subject.plugin, self._true.match.engine.state)

    def check_other_secrets(self, random: Random) -> None:
        """Would the seat have heard the same if the step had begun with other secrets?"""
        # One deal may look like a leak by coincidence, as when a player draws the very card that they have played.
        if self._leak_by_other_secrets(random) is not None:
            self._looks.clear()
            again = (self._leak_by_other_secrets(random) for _ in range(OTHER_SEEDS))
            self._report(next(filter(None, again), None))

    def _leak_by_other_secrets(self, random: Random) -> Leak | None:
        subject, before, step = self._subject, self._before, self._step
        if before is None or step is None:
            return None
        with inconclusive():
            start = Match.resume(subject, before)
            # A newcomer has no seat in this state yet. If `resample` fails on that, the look is inconclusive.
            dealt = subject.plugin.copy(resample(start, self._seat, random))
            secrets = _pairs(plain_state(subject.plugin, start.engine.state), plain_state(subject.plugin, dealt))
            other = Match.resume(subject, before, state=dealt)
            held = self._held(other)
            if before.seating.policy.secret_turns:
                other.engine.review(now=0)
                step = self._step_of_stand_in(other, step, random)
            if not other.allows(step):
                return None
            world = World(other, other.play(step))
            # A secret that the step has used up, such as a bid that was opened, may be told.
            if secrets <= _pairs(self._state, plain_state(subject.plugin, other.engine.state)):
                return self._compare(world, random) if self._gives_up_the_same(self._held(start), held, other) else None
        return None

    def check_other_action(self, random: Random) -> None:
        """Would it have heard the same if another seat had made another secret choice?"""
        before, step = self._before, self._step
        if before is None or not isinstance(step, Move) or step.seat == self._seat:
            return
        with inconclusive():
            other, true_action = Match.resume(self._subject, before), plain(step.action)
            alike = [action for action in other.engine.legal_actions(step.seat) if type(action) is type(step.action)]
            # If two fields differed, one might be for all to hear and the other secret.
            near = [action for action in alike if len(list(differences(plain(action), true_action))) == 1]
            if not near:
                return
            held = self._held(other)
            world = World(other, other.play(Move(step.seat, random.choice(near), wait=step.wait)))
            if self._gives_up_the_same(held, held, other):
                self._report(self._compare(world, random))

    def check_other_chance(self, random: Random) -> None:
        """Does it hear what the step has dealt in secret? A line may also hold chance of its own, which is no leak."""
        heard = self._heard(self._true, public=True)
        if not heard or not self._may_look("chance", heard):
            return
        with inconclusive():
            worlds = [self._played.with_other_chance(random) for _ in range(2)]
            if all(self._heard(world, public=True) == heard for world in worlds):
                return
            worlds += [self._played.with_other_chance(random) for _ in range(OTHER_SEEDS - 2)]
            states = [plain_state(self._subject.plugin, world.match.engine.state) for world in worlds]
            held = Counter[str]() if self._before is None else self._held(Match.resume(self._subject, self._before))
            self._check_copies(worlds, states, held, random)
            # Where the same state comes often, and always with the same lines, those follow from the state.
            lines = [repr(self._heard(world, public=True)) for world in worlds]
            outcomes = set(zip(map(repr, states), lines, strict=True))
            if len(outcomes) == len({state for state, _ in outcomes}) <= OTHER_SEEDS * 3 / 4:
                for world in worlds:
                    if self._gives_up_the_same(held, held, world.match):
                        self._report(self._compare(world, random))

    def _check_copies(self, worlds: list[World], states: list[Any], held: Counter[str], random: Random) -> None:
        """Blame a part of a line that equals one secret part of the state, however the chance falls."""
        said, views = [self._said(world) for world in worlds], [self._view(world.match) for world in worlds]
        for key, value in self._said(self._true).items():
            values = [each.get(key) for each in said]
            if sum(other != value for other in values) < len(values) / 2:
                continue
            # Chance may have chosen which card a player gives up.
            if all(other in held for other in values):
                continue
            if _parts_that_follow(self._view(self._true.match), value, views, values):
                continue
            for path in _parts_that_follow(self._state, value, states, values):
                deals = (self._deal(self._true.match, random) for _ in range(OTHER_SEEDS))
                if any(str(value_at(deal, path)) != value for deal in deals):
                    origin = self._origins(self._true, public=True)[int(key[0])]
                    fields = [part for part in key[1:] if isinstance(part, str) or part >= 0]
                    self._report(Leak(origin, (_name_of(origin.announcement), *fields), show_path(path), public=True))

    def _compare(self, other: World, random: Random) -> Leak | None:
        for public in True, False:
            heard, other_heard = self._heard(self._true, public=public), self._heard(other, public=public)
            # A game chooses its audience on purpose, and may well answer the seat that acts, or tell it of a deal.
            is_others_move = isinstance(self._step, Move) and self._step.seat != self._seat
            if heard != other_heard and (public or is_others_move):
                secrets = self._secrets_that_differ(other.match, heard, random)
                if not secrets:
                    return None
                index, key, value = _first_change(heard, other_heard)
                # What tells may be that a line is missing. Then only the other world has it.
                origin = self._origins(self._true if index < len(heard) else other, public=public)[index]
                # The line may be a copy of one secret. Otherwise any of them may be the one that it tells of.
                copied = [path for path in secrets if value_at(self._state, path) == value]
                names = dict.fromkeys(show_path(path) for path in copied[:1] or [path[:1] for path in secrets])
                return Leak(origin, key, " or ".join(names), public)
        return None

    def _report(self, leak: Leak | None) -> None:
        if leak is None:
            return
        announcement, method, place = leak.origin
        what = f"the {'event' if isinstance(announcement, GameEvent) else 'line'} {leak.key[0]!r}"
        cause = f"{what} tells seat {self._seat} of {leak.secret or 'a secret'}, which it cannot see. {_ADVICE}"
        if leak.public:
            raise Fault("leak", cause, method, key=leak.key, place=place)
        self._subject.warn("told a secret", GameWarning(cause, method, leak.key, place))

    def _gives_up_the_same(self, held: Counter[str], held_in_other: Counter[str], other: Match) -> bool:
        """Whether the step takes the same values out of the seats' sight, in the true match and in the other."""
        return held - self._held(self._true.match) == held_in_other - self._held(other)

    def _held(self, match: Match) -> Counter[str]:
        """The values in the seats' views. A seat that leaves gives up nothing: its secrets stay secret."""
        game, state = match.engine.game, match.engine.state
        views = [game.view(state, seat) for seat in self._stayed]
        return Counter(str(leaf) for _, leaf in leaves(plain(views)))

    def _secrets_that_differ(self, other: Match, heard: Heard, random: Random) -> list[Path]:
        """Where the two states differ, if by its view and by `resample` the seat cannot tell them apart."""
        true = self._true.match
        if other.is_over or self._view(other) != self._view(true):
            return []
        other_state = plain_state(self._subject.plugin, other.engine.state)
        paths = [path for path, _, _ in differences(self._state, other_state)]
        if not paths or not self._may_look("deals", heard):
            return []
        seed = random.getrandbits(32)
        if self._deal(true, Random(seed)) == self._deal(other, Random(seed)):
            return paths
        # A `resample` that shuffles the true cards gives two deals for one seed, so see what it can put where.
        deals = ((self._deal(true, random), self._deal(other, random)) for _ in range(MAX_DEALS))
        return [] if keeps_apart(self._state, other_state, deals) else paths

    def _step_of_stand_in(self, other: Match, step: Step, random: Random) -> Step:
        """With other secrets, it may be another seat that makes the secret move."""
        stand_ins = [seat for seat in other.engine.acting if seat != self._seat]
        if not isinstance(step, Move) or step.seat in other.engine.acting or not stand_ins:
            return step
        seat = random.choice(stand_ins)
        legal = other.engine.legal_actions(seat)
        return Move(seat, step.action if step.action in legal else random.choice(legal), wait=step.wait)

    def _may_look(self, look: str, heard: Heard) -> bool:
        topic = f"{look} {sorted({name for name, _ in heard})}"
        self._looks[topic] += 1
        return self._looks[topic] <= LOOKS_PER_TRIAL

    def _origins(self, world: World, *, public: bool) -> list[Origin]:
        """Of either what every seat hears, or what is meant for this one among others."""
        origins, present = [], world.match.seating.present
        for each in world.announcements:
            is_public = each.to is None or (len(present) > 1 and set(each.to).issuperset(present))
            if is_public == public and is_for(each.to, self._seat):
                origins.append(world.match.context.origin_of(each))
        return origins

    def _heard(self, world: World, *, public: bool) -> Heard:
        announcements = [origin.announcement for origin in self._origins(world, public=public)]
        return [(_name_of(each), _data_of(each)) for each in announcements]

    def _said(self, world: World) -> dict[Path, str]:
        """Each plain value that all hear, as text, with seats for names. A line's code may hold values too."""
        seats = {name: str(seat) for seat, name in enumerate(world.match.context.names)}
        said: dict[Path, str] = {}
        for number, (name, data) in enumerate(self._heard(world, public=True)):
            said |= {(number, *path): seats.get(str(leaf), str(leaf)) for path, leaf in leaves(data)}
            said |= {(number, -1 - index): word.strip(".,:!") for index, word in enumerate(name.split())}
        return said

    def _view(self, match: Match) -> Any:
        return plain(match.engine.game.view(match.engine.state, self._seat))

    def _deal(self, match: Match, random: Random) -> Any:
        return plain_state(self._subject.plugin, resample(match, self._seat, random))


def _name_of(announcement: Announcement) -> str:
    return announcement.name if isinstance(announcement, GameEvent) else str(announcement.code)


def _data_of(announcement: Announcement) -> Any:
    if isinstance(announcement, GameEvent):
        return msgspec.json.decode(announcement.data)
    return plain(announcement.fields, type_name)


def _pairs(one: Any, other: Any) -> Counter[bytes]:
    """The values in which two states differ, wherever in them they lie."""
    return Counter(pack((left, right)) for _, left, right in differences(one, other))


def _parts_that_follow(tree: Any, value: str, other_trees: list[Any], other_values: list[str | None]) -> list[Path]:
    """The parts of a tree that hold this value, and in each other tree that tree's value."""
    pairs = list(zip(other_trees, other_values, strict=True))
    paths = [path for path, leaf in leaves(tree) if str(leaf) == value]
    return [path for path in paths if all(str(value_at(other, path)) == wanted for other, wanted in pairs)]


def _first_change(heard: Heard, other: Heard) -> tuple[int, Path, object]:
    """The index of its line or event, its key, and its value in the first of the two."""
    for index, ((name, data), (other_name, other_data)) in enumerate(zip(heard, other, strict=False)):
        if name != other_name:
            return index, (name,), name
        if (path := first_difference(data, other_data)) is not None:
            return index, (name, *path), value_at(data, path)
    index = min(len(heard), len(other))
    name = max(heard, other, key=len)[index][0]
    return index, (name,), name

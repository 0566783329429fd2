"""The room's side of a trial: its policy, and who sits where with what."""

from contextlib import suppress
from copy import copy
from itertools import chain
from random import Random
from typing import Literal, NamedTuple, Self

from gameserver.engine.base import Engine
from gameserver.game.context import Context
from gameserver.game.plugin import MAX_SEATS
from gameserver.game.refusals import Rejected
from gameserver.rooms.policy import choose_policy
from gameserver.rooms.timing import Timing
from gameserver.tools.check import stakes
from gameserver.tools.check.faults import Fault
from gameserver.tools.check.steps import Join, Leave
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.traced_context import TracedContext
from gameserver.tools.values import invent

LOADOUT_TRIES = 5


class CannotPay(Exception):
    """`take_stake` refuses a player whom the trial needs. That is no fault of the game."""


class Seat(NamedTuple):
    holder: Literal["player", "bot", "nobody"]
    team: int
    loadout: bytes | None
    profile: bytes | None = None
    stake: int | None = None


class Seating:
    def __init__(self, subject: Subject, seed: int, players: int) -> None:
        """Raises `CannotPay`. The seed also chooses the kind of room, and whether it has bots."""
        plugin, random = subject.plugin, Random(f"room {seed}")
        self._subject, self.seed = subject, seed
        # Without `room_policy`, the rules cannot tell a public room from a private one.
        may_be_public = plugin.overrides("room_policy") and players >= plugin.fewest_matched
        self.public = may_be_public and random.random() < 0.5
        self.policy = choose_policy(plugin, subject.options, "public" if self.public else "private", Timing())
        self.has_had_bots = self.policy.bots and not self.public and players > 1 and random.random() < 0.25
        self.held = 0
        """The stakes that have been taken, less those that have been returned."""
        self.seats: list[Seat] = []
        humans = random.randrange(1, players) if self.has_had_bots else players
        for number in range(players):
            seat = self._new_seat(number)
            self.seats.append(self._pay(seat) if number < humans else seat._replace(holder="bot"))

    def copy(self) -> Self:
        other = copy(self)
        other.seats = self.seats.copy()
        return other

    @property
    def present(self) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.holder != "nobody"]

    @property
    def humans(self) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.holder == "player"]

    # Contexts

    def context(self, seed: int) -> TracedContext:
        subject = self._subject
        context = TracedContext(subject.plugin.options(subject.options), seed, subject.watch)
        self._show_in(context)
        return context

    def describe(self) -> str:
        """How to build the context of `setup` by hand."""
        plugin, context = self._subject.plugin, self.context(self.seed)
        new_account = plugin.profile(None)
        profiles = [f"{type(each).__name__}()" if each == new_account else repr(each) for each in context.profiles]
        given = {
            "options": plugin.game.options_type.__struct_fields__ and repr(context.options),
            "loadouts": any(seat.loadout for seat in self.seats) and repr(context.loadouts),
            "teams": self.policy.teams and repr(context.teams),
            "profiles": plugin.game.profile_type.__struct_fields__ and f"[{', '.join(profiles)}]",
            "stakes": plugin.takes_stakes and repr(context.stakes),
        }
        more = "".join(f", {name}={text}" for name, text in given.items() if text)
        joins = " and on_join for each seat" if self.policy.open_table else ""
        room = f", in a {'public' if self.public else 'private'} room" if plugin.overrides("room_policy") else ""
        return f"Context({context.names}, seed={self.seed}{more}){joins}{room}"

    def _show_in(self, context: Context) -> None:
        plugin, seats = self._subject.plugin, self.seats
        context.names = [f"Player {number + 1}" for number in range(len(seats))]
        context.seats = len(seats)
        context.loadouts = [plugin.loadout(seat.loadout) for seat in seats]
        context.teams = [seat.team for seat in seats]
        context.profiles = [None if seat.holder == "bot" else plugin.profile(seat.profile) for seat in seats]
        context.stakes = [seat.stake for seat in seats]

    # Coming and going

    def allows(self, step: Join | Leave) -> bool:
        plugin, seats = self._subject.plugin, self.seats
        if isinstance(step, Leave):
            # Otherwise the core ends the match, and asks the rules nothing.
            goes_on = self.policy.bot_replaces_leaver or plugin.overrides("on_leave")
            return goes_on and step.seat in self.humans
        if not self.policy.open_table or len(self.present) >= plugin.game.max_players:
            return False
        if step.seat is None and len(seats) >= MAX_SEATS:
            return False
        if step.seat is not None and (step.seat >= len(seats) or seats[step.seat].holder != "nobody"):
            return False
        try:
            self.copy()._pay(self._seat_for(step))
        except CannotPay:
            return False
        return True

    def join(self, step: Join, engine: Engine, context: Context) -> None:
        number = len(self.seats) if step.seat is None else step.seat
        self.seats[number : number + 1] = [self._pay(self._seat_for(step))]
        self._show_in(context)
        engine.add_seat(number)

    def leave(self, step: Leave, engine: Engine, context: Context) -> bool:
        """Tell whether the room closes, since too few remain."""
        number, to_a_bot = step.seat, self.policy.bot_replaces_leaver
        seat = self.seats[number] = self.seats[number]._replace(holder="bot" if to_a_bot else "nobody")
        self.has_had_bots |= to_a_bot
        self._show_in(context)
        if to_a_bot:
            engine.hand_to_bot(number, now=0)
        else:
            engine.remove_seat(number)
        if seat.stake is not None:
            value = stakes.value_of(engine, number, seat.stake)
            self.held -= value
            profile = stakes.give_back(engine.plugin, seat.profile, value)
            self.seats[number] = seat._replace(stake=None, profile=profile)
            self._show_in(context)
        return not (engine.asked_to_cancel() or engine.is_decided()) and self._too_few_remain(engine)

    def check_stakes(self, engine: Engine) -> None:
        values = [stakes.value_of(engine, n, seat.stake) for n, seat in enumerate(self.seats) if seat.stake is not None]
        if sum(values) != self.held and not self.has_had_bots:
            writer = self._subject.watch.last_writer
            cause = (
                f"after {writer}, stake_value gives {values}, which is {sum(values):,} in all. "
                f"The stakes taken, less those returned, are {self.held:,}"
            )
            raise Fault("stakes do not add up", cause, "stake_value")

    def _too_few_remain(self, engine: Engine) -> bool:
        policy, humans = self.policy, self.humans
        if policy.open_table and len(humans) < policy.fewest_players:
            return True
        if policy.fewest_to_continue is not None:
            placed = [number for number, place in enumerate(engine.places) if place is not None]
            return len({*humans, *placed}) < policy.fewest_to_continue
        return len(humans) < policy.fewest_players or len(self.present) < policy.fewest_original_seats

    def _seat_for(self, step: Join) -> Seat:
        return self._new_seat(len(self.seats)) if step.seat is None else self.seats[step.seat]._replace(holder="player")

    def _new_seat(self, number: int) -> Seat:
        """In every other game, most seats bring a loadout that the game accepts."""
        team = number
        if self.policy.teams is not None:
            taken = [seat.team for seat in self.seats if seat.holder != "nobody"]
            team = min(range(self.policy.teams), key=taken.count)
        brings = self.seed % 2 and self._subject.plugin.game.loadout_type.__struct_fields__
        loadout = self._invent_loadout(Random(f"loadout {self.seed} {number}")) if brings else None
        return Seat("player", team, loadout, self._subject.profile)

    def _invent_loadout(self, random: Random) -> bytes | None:
        plugin = self._subject.plugin
        for _ in range(LOADOUT_TRIES if random.random() < 0.8 else 0):
            with suppress(Rejected):
                given = invent(self._subject.schema(plugin.game.loadout_type), random)
                return plugin.read_loadout(given) if isinstance(given, dict) else None
        return None

    def _pay(self, seat: Seat) -> Seat:
        """A loadout may choose the buy-in, so a player who is refused tries other ones."""
        plugin = self._subject.plugin
        if not plugin.takes_stakes:
            return seat
        others = range(LOADOUT_TRIES if plugin.game.loadout_type.__struct_fields__ else 0)
        for loadout in chain([seat.loadout, None], (self._invent_loadout(Random(seed)) for seed in others)):
            try:
                amount, profile = stakes.take(self._subject, seat.profile, loadout)
            except Rejected as refusal:
                reason = plugin.texts.render(refusal.code, refusal.fields, refusal.text)
                continue
            self.held += amount
            stakes.warn_of_bots(self._subject, self.policy, amount)
            return seat._replace(loadout=loadout, stake=amount, profile=profile)
        raise CannotPay(reason)

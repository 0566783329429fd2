"""Runs a contest's rounds in the arena by the wall clock, and keeps its teams. It reads no clock itself."""

import math
from typing import Literal, NamedTuple

import msgspec

from games.magcarp.contest.plan import Plan, Round
from games.magcarp.options import Options
from games.magcarp.scores import Profile
from games.magcarp.state import State
from games.magcarp.worlds import BREAK, TICK_SECONDS, WatchDelay, World
from gameserver import Account, Rejected, Schedule

MAX_TEAMS = 500  # As many as the arena has seats.

Status = Literal["not started", "active", "ended"]


class Entrant(msgspec.Struct):
    name: str
    """As it was entered. The account's name can be changed without the contest."""
    disqualified: bool = False
    reason: str = ""


class Begun(msgspec.Struct):
    """A round whose times are fixed, whatever the file says later."""

    start: float
    end: float
    run: int | None = None
    """The latest run in which it was played. Its result is the round's."""
    world: str | None = None
    """Of that run."""


class Progress(msgspec.Struct):
    """Of one contest. Stored: add fields only with defaults."""

    first_served_at: float | None = None
    rounds: dict[str, Begun] = {}
    teams: dict[int, Entrant] = {}
    """By account."""
    break_run: int | None = None
    """The latest run between two rounds."""


class Notes(msgspec.Struct):
    contests: dict[str, Progress] = {}


class Slot(NamedTuple):
    """A round's place in the timetable. It has no times while it waits for the organiser."""

    round: Round
    start: float | None
    end: float | None
    run: int | None = None
    played_in: World | None = None

    @property
    def seconds(self) -> int:
        return self.round.seconds if self.start is None or self.end is None else round(self.end - self.start)

    def is_to_play(self, now: float) -> bool:
        # A run ends with the first tick at or after its round's end, and rounding may make that a little early.
        return self.end is None or self.end - now > TICK_SECONDS / 2

    def status(self, current_run: int | None, now: float) -> Status:
        """It is `active` exactly while the arena plays it, since a bot that reads so sends a move at once."""
        if self.run is not None and self.run == current_run:
            return "active"
        return "not started" if self.is_to_play(now) else "ended"


class Contest(Schedule[State]):
    notes: Notes

    def __init__(self, plan: Plan) -> None:
        self.notes = Notes()
        self.plan, self.settings = plan, plan.settings
        self.between_rounds = BREAK if plan.settings.warm_up is None else plan.worlds[plan.settings.warm_up]

    @property
    def progress(self) -> Progress:
        return self.notes.contests.setdefault(self.settings.id, Progress())

    @property
    def is_closed(self) -> bool:
        return self.settings.registration == "closed"

    def timetable(self) -> list[Slot]:
        """In the file's order."""
        slots = []
        progress = self.progress
        free_at = progress.first_served_at
        for each in self.plan.rounds:
            if (begun := progress.rounds.get(each.id)) is not None:
                slot = Slot(each, begun.start, begun.end, begun.run, self.plan.worlds.get(begun.world or ""))
            else:
                start = None if isinstance(each.start, str) else each.start or free_at
                slot = Slot(each, start, start and start + each.seconds)
            slots.append(slot)
            free_at = slot.end and slot.end + self.settings.break_seconds
        return slots

    def slot_of_run(self, run: int | None) -> Slot | None:
        return next((slot for slot in self.timetable() if run is not None and slot.run == run), None)

    def public_worlds(self) -> dict[str, World]:
        """All others are hidden, not only those of coming rounds, since a gap in a known list would tell which."""
        played = (slot.played_in.id for slot in self.timetable() if slot.played_in is not None)
        shown = (self.settings.warm_up, *self.settings.practice_worlds, *played)
        return {world: self.plan.worlds[world] for world in shown if world is not None}

    def may_rank(self, account: int | None) -> bool:
        entrant = None if account is None else self.progress.teams.get(account)
        return entrant is not None and not entrant.disqualified

    def with_defaults(self, account: int, profile: Profile) -> Profile:
        """A team of the contest has the file's format and pace, unless it has chosen its own."""
        if account not in self.progress.teams:
            return profile
        form = profile.format if profile.chose_format or profile.format != "spec" else self.settings.format
        pace = profile.pace if profile.chose_pace or profile.pace else self.settings.pace
        return msgspec.structs.replace(profile, format=form, pace=pace)

    def check_space_for(self, newcomers: int) -> None:
        if sum(not entrant.disqualified for entrant in self.progress.teams.values()) + newcomers > MAX_TEAMS:
            raise Rejected("contest_full", f"A contest has at most {MAX_TEAMS} teams that are not disqualified")

    def enter(self, team: Account) -> bool:
        """One that is in already gets its present name, if the teams name themselves. False if nothing has changed."""
        entrant = self.progress.teams.get(team.id)
        if entrant is None:
            self.progress.teams[team.id] = Entrant(team.name)
        elif entrant.name != team.name and not self.is_closed:
            entrant.name = team.name
        else:
            return False
        return True

    # The organiser

    def start(self, slot: Slot, current_run: int | None, now: float, *, again: bool) -> None:
        for other in self.timetable():
            is_starting = other.round.id in self.progress.rounds and other.is_to_play(now)
            if is_starting or other.status(current_run, now) == "active":
                raise Rejected("round_active", f"The round {other.round.id} is under way. Stop it first")
        if slot.run is not None and not again:
            raise Rejected("round_over", f'The round {slot.round.id} has a result. To replace it, send "again": true')
        self.progress.rounds[slot.round.id] = Begun(now, now + slot.round.seconds)

    def stop(self, slot: Slot, now: float) -> None:
        begun = self.progress.rounds.get(slot.round.id)
        if begun is None or not slot.is_to_play(now):
            raise Rejected("round_not_active", f"The round {slot.round.id} is not under way")
        begun.end = now

    # The arena

    def options(self, run: int, now: float) -> Options:
        progress = self.progress
        progress.first_served_at = progress.first_served_at or now
        for begun in progress.rounds.values():
            # After a restart, the number of a run that ended with no result may be given again.
            if begun.run is not None and begun.run >= run:
                begun.run = None
        slot = self._next_slot(now)
        if slot is None or slot.start is None or slot.end is None or slot.start > now + TICK_SECONDS / 2:
            progress.break_run = run
            return Options(self.between_rounds.id)
        # A round whose run was lost goes on in the world in which it began, whatever the file says now.
        world = slot.round.world if slot.played_in is None else slot.played_in.id
        progress.rounds[slot.round.id] = Begun(slot.start, slot.end, run, world)
        progress.break_run = None
        return Options(world)

    def keep_time(self, state: State, run: int, now: float) -> None:
        if (slot := self.slot_of_run(run)) is not None:
            state.round, end = slot.round.id, slot.end
            # Coins stay where they are, so a map that is a minute old would still show a team nine in ten of them.
            default: WatchDelay = "end" if slot.round.counts else None
            delays = slot.round.watch_delay, self.settings.watch_delay, state.world.watch_delay, default
            state.round_watch_delay = next((delay for delay in delays if delay is not None), None)
        else:
            end = self._end_of_break(state, run, now)
        assert end is not None
        # The subtraction keeps an error of rounding from adding a tick.
        state.ticks = state.tick + max(1, math.ceil((end - now) / TICK_SECONDS - 0.001))

    def check_player(self, account: int) -> None:
        entrant = self.progress.teams.get(account)
        if entrant is None:
            advice = "The organiser hands out their tokens" if self.is_closed else "Register one with POST /api/teams"
            raise Rejected("not_a_team", f"Only the teams of the contest may play. {advice}")
        if entrant.disqualified:
            reason = f": {entrant.reason}" if entrant.reason else ""
            raise Rejected("disqualified", f"The organiser has disqualified your team{reason}")

    def _next_slot(self, now: float) -> Slot | None:
        """Of the rounds that have times and are not over: the one that has begun, or else the earliest."""
        timed = [slot for slot in self.timetable() if slot.start is not None and slot.is_to_play(now)]
        return min(timed, key=lambda slot: (slot.round.id not in self.progress.rounds, slot.start), default=None)

    def _end_of_break(self, state: State, run: int, now: float) -> float:
        """A run that was restored from before the contest, or from before a change of its file, ends at once."""
        if run != self.progress.break_run or state.world != self.between_rounds:
            return now
        full_length = now - state.tick * TICK_SECONDS + state.config.run_seconds
        slot = self._next_slot(now)
        return full_length if slot is None or slot.start is None else min(full_length, slot.start)

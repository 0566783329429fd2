"""A room: it takes commands, lets players come and go, and leaves the play to its match."""

from random import Random

from gameserver.game.announcements import Line
from gameserver.game.plugin import MAX_SEATS, Plugin
from gameserver.rooms import choices, commands, events, lobby, party, refusals
from gameserver.rooms.absences import Absences
from gameserver.rooms.commands import Act, Command, Timer
from gameserver.rooms.lifetime import close, disconnect, keep_open, keep_open_without_play
from gameserver.rooms.match import Match
from gameserver.rooms.reasons import Reason
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Absence, Seat, Seats, mark_away
from gameserver.rooms.timing import Timing


class Room:
    """`check` may refuse a command, and changes nothing. `handle` never refuses, so whatever it raises is a fault."""

    __slots__ = ("_emit", "_timing", "absences", "match", "plugin", "record", "seats")

    def __init__(self, plugin: Plugin, record: RoomRecord, timing: Timing, emit: events.Emit) -> None:
        self.plugin = plugin
        self.record = record
        self.seats = Seats(record.seats)
        self.match = Match(plugin, record, self.seats, timing, emit)
        self.absences = Absences(record, self.seats, timing, emit, own_clock=plugin.has_own_clock)
        self._timing = timing
        self._emit = emit

    # Reading

    @property
    def leader(self) -> Seat | None:
        return lobby.leader_of(self.record, self.seats)

    @property
    def hides_requests(self) -> bool:
        """Whether no visit may begin or end. Only those who are asked make requests, so that would tell who is."""
        return self.record.policy.secret_turns and self.record.phase == "playing" and not self.plugin.realtime

    def is_deserted(self, now: float) -> bool:
        """Whether nobody has been here for as long as players get to return after a restart."""
        return not self.seats.is_attended(now) and now >= self.record.now + self._timing.grace

    def is_abandoned_by(self, account: int, now: float) -> bool:
        """Whether the account is the only human here, and has been away for as long."""
        players = self.seats.players
        if [seat.account for seat in players] != [account] or players[0].absence is None:
            return False
        return now >= players[0].absence.since + self._timing.grace

    def why_gone(self, account: int) -> Reason | None:
        """For an account that holds no seat. None if it never had one."""
        if account in self.record.kicked:
            return "kicked"
        number = self.seats.number_of(account)
        return self.record.departed.get(account) if number is None else self.seats[number].gone or "left"

    def next_timer(self) -> tuple[Timer, float] | None:
        timers = self.record.timers
        if not timers:
            return None
        name = min(timers, key=timers.__getitem__)
        return name, timers[name]

    def command_for(self, timer: Timer) -> Command:
        """The command that a timer stands for. Those of bots and ticks have none."""
        if timer == "grace" and (number := self.absences.seat_to_drop()) is not None:
            return commands.Drop(number)
        return commands.Expire(timer)

    def seat_to_free(self, account: int, now: float) -> int | None:
        """The seat whose player must go so that this account can sit down, if that is all it takes."""
        if not self.record.policy.frees_absent_seats or self.record.phase != "playing":
            return None
        lacks_only_space = refusals.is_full(self) and refusals.has_number_for(self, account)
        return self.seats.longest_away(now) if lacks_only_space and self.seats.held_by(account) is None else None

    # Commands

    def check(self, command: Command) -> None:
        if type(command) is Act:
            self.match.check_move(command)
        else:
            refusals.check(self, command)

    def handle(self, command: Command, now: float) -> None:
        record, match = self.record, self.match
        since_last_command, record.now = now - record.now, now
        record.seq += 1
        if record.opening_events:
            record.opening_events = []
        if type(command) is Act:
            match.move(command)
        else:
            # Such a command asks for its context only after it has changed the seats, if it asks at all.
            match.contexts.seats_changed()
            self._run(command, since_last_command)
            self._review_absences()
            if record.party:
                party.review(record)
            match.contexts.seats_changed()
        match.engine.end_command()
        if record.phase == "playing":
            match.set_timers(awaiting_players=self.absences.holds_clock)

    def replay(self, command: Command, now: float) -> None:
        """Run a command from the journal again. Rules that have changed without a new version show here."""
        if type(command) is Act:
            self.match.check_move(command, lenient=True)
        else:
            self.check(command)
        self.handle(command, now)

    def set_timers(self) -> None:
        if self.record.phase == "playing":
            self.match.set_timers(awaiting_players=self.absences.holds_clock)

    def tick(self, now: float, random: Random, *, with_bots: bool) -> bool:
        """Run a realtime match's due ticks, and tell whether a player has lost their seat. Ticks are no commands."""
        self.record.now = now
        seat_lost = self.match.tick(random, with_bots=with_bots)
        self.match.engine.end_command()
        self.set_timers()
        return seat_lost

    def take_over(self, broken: "Room") -> None:
        """Go on in place of a room that failed. A realtime match has changed since its last command by ticking."""
        record = self.record
        if record.phase == "playing" and self.plugin.realtime:
            self.match.ticks.take_over(broken.match.ticks)
            record.now = broken.record.now
            keep_open(record, self._timing)
            self.set_timers()

    def _run(self, command: Command, since_last_command: float) -> None:
        record = self.record
        match command:
            case commands.Join():
                self._join(command)
            case commands.Visit(number, begins):
                self.seats[number].visited = begins
            case commands.Leave(number):
                self._leave(self.seats[number], "left")
            case commands.Remove(number, reason):
                self._remove(self.seats[number], reason)
            case commands.Kick(_, target):
                self._kick(self.seats[target])
            case commands.Drop(number):
                self._drop(self.seats[number])
            case commands.Hold(number):
                self.absences.hold(self.seats[number])
            case commands.Chat(number, text, to):
                record.chats += 1
                self.match.chat.add_players_line(number, text, to)
                self._emit(events.Chatted(number, text, to))
            case commands.Start() | commands.Begin():
                self.match.start()
            case commands.AddBot(_, loadout, level):
                name = self.seats.free_bot_name()
                self._add_seat(Seat(name, holder="bot", absence=Absence(record.now), loadout=loadout, level=level))
            case commands.Pause(number, True):
                self.match.pause(number)
            case commands.Pause():
                self.match.unpause()
            case commands.Expire(timer):
                record.timers.pop(timer, None)
                self._expire(timer)
            case commands.Recover(seconds, restarted, cut_off):
                self._recover(seconds, restarted, cut_off)
            case commands.Resume(restarted, cut_off):
                self._recover(since_last_command, restarted, cut_off)
                keep_open(record, self._timing)
            case commands.Cancel(reason, for_rematch):
                record.closed_for_rematch = for_rematch
                close(record, reason, self._emit)
            case commands.Rated(changes):
                for seat in self.seats:
                    seat.rating_change = None if seat.account is None else changes.get(seat.account)
            case _:
                choices.carry_out(self, command, self._timing)

    def fit_parts_to_policy(self) -> None:
        plugin, record, unstored_stakes = self.plugin, self.record, self.match.stakes.changes
        self.match = Match(plugin, record, self.seats, self._timing, self._emit)
        self.match.stakes.changes = unstored_stakes
        self.absences = Absences(record, self.seats, self._timing, self._emit, own_clock=plugin.has_own_clock)

    # Coming

    def _join(self, join: commands.Join) -> None:
        record, match = self.record, self.match
        number = self.seats.number_of(join.account)
        if number is not None and self.seats[number].holder == "player":
            match.stakes.decline(join.stake)
            seat = self.seats[number]
            seat.lasting = join.lasting or (seat.lasting and seat.absence is None)
            seat.visited |= join.visits
            self._return_to(number, join)
            return
        if record.phase == "playing" and (leader := self.leader) is not None:
            # Otherwise a former leader would take the lead back, with the lower number of their seat.
            record.leader = leader.account
        if number is None:
            seat = Seat(self.seats.free_name(join.name), join.account, absence=Absence(record.now))
            seat.team = record.invited_teams.get(join.account)
        else:
            seat = self.seats[number]
        seat.profile, seat.loadout, seat.lasting = join.profile, join.loadout or seat.loadout, join.lasting
        seat.visited = join.visits
        match.stakes.claim(seat, join.stake)
        if record.phase == "lobby":
            self.absences.attend(seat, by_http=join.by_http)
            self._add_seat(seat)
            self._start_if_all_came()
            return
        if number is None:
            number = self._add_seat(seat)
        match.admit(number)
        # The newcomer is shown the match first, and then hears what the rules have said at their coming.
        self._return_to(number, join)
        match.announce_admission()

    def _return_to(self, number: int, join: commands.Join) -> None:
        record, seat = self.record, self.seats[number]
        name = self.seats.free_name(join.name, seat)
        if name != seat.name and record.phase == "lobby":
            seat.name = name
        elif name != seat.name and record.phase == "playing":
            self.match.rename(number, name)
        self.absences.attend(seat, by_http=join.by_http)
        keep_open_without_play(record, self._timing)
        if not join.by_http:
            self.match.engine.reconnect(number)
            self._emit(events.PlayerReturned(number, self.match.chat.take_missed(number)))

    def _add_seat(self, seat: Seat) -> int:
        number = self.seats.add(seat)
        if seat.account is not None:
            self.record.departed.pop(seat.account, None)
        keep_open(self.record, self._timing)
        self._emit(events.SeatTaken(seat.name))
        return number

    def _start_if_all_came(self) -> None:
        policy, seated = self.record.policy, len(self.seats)
        needed = self.plugin.fewest_matched if policy.open_table else len(self.record.invited)
        if policy.reserves_seats and seated == needed:
            self._expire("join")

    # Going

    def _leave(self, seat: Seat, reason: Reason) -> None:
        record = self.record
        if record.phase == "lobby" and seat.account in record.invited:
            record.invited.remove(seat.account)
            record.declined.append(seat.account)
        self._depart(seat, "matched" if record.found is not None and reason == "left" else reason)

    def _remove(self, seat: Seat, reason: Reason) -> None:
        if seat.account is not None:
            self._emit(events.PlayerExpelled(seat.account))
        self._leave(seat, reason)

    def _kick(self, seat: Seat) -> None:
        if seat.account is not None:
            self.record.kicked = [*self.record.kicked[1 - MAX_SEATS :], seat.account]
        self._remove(seat, "kicked")

    def _drop(self, seat: Seat) -> None:
        record = self.record
        if (record.phase == "finished" and not seat.lasting) or self.absences.forfeits(seat):
            self._depart(seat, "away")
            return
        self.absences.drop(seat)
        if record.phase == "playing" and not seat.lasting:
            keep_open_without_play(record, self._timing)

    def _depart(self, seat: Seat, reason: Reason) -> None:
        record, leader = self.record, self.leader
        disconnect(record, seat, self._emit)
        self._emit(events.Noted(Line("player_left", {"player": seat.name})))
        if seat.account is not None:
            self._emit(events.PlayerGone(seat.account, reason))
        if record.phase == "lobby":
            self.match.stakes.release(seat)
            self.seats.remove(seat)
            if seat.account is not None:
                record.departed = dict([*list(record.departed.items())[1 - MAX_SEATS :], (seat.account, reason)])
            self._start_if_all_came()
        elif record.phase == "playing":
            self.match.vacate(record.seats.index(seat), reason)
        else:
            seat.holder, seat.gone = "nobody", reason
            self.match.stakes.release(seat)
        if record.phase == "closed" or (record.phase == "lobby" and record.policy.reserves_seats):
            return
        if record.phase != "playing" and not self.seats.players:
            close(record, "closed" if record.found is None else "matched", self._emit)
            return
        self._emit(events.SeatFreed())
        heir = self.leader
        if heir is not None and heir is not leader and record.phase != "finished":
            self._emit(events.LeadPassed(record.seats.index(heir)))

    # Time

    def _expire(self, timer: Timer) -> None:
        if timer == "turn":
            self.match.time_out()
        elif timer == "pause":
            self.match.unpause()
        elif timer == "grace":
            self._stop_awaiting()
        elif timer == "join":
            self._stop_inviting()
        elif timer == "idle" and self._owes_a_prize():
            self._expel_unplaced()
        elif timer != "lead":
            close(self.record, "closed" if self.record.phase == "finished" else "expired", self._emit)

    def _stop_inviting(self) -> None:
        record = self.record
        has_enough = self.seats.headcount >= self.plugin.fewest_matched
        if record.found is not None:
            close(record, "matched", self._emit)
        elif has_enough and (not record.entrants or lobby.balance_teams(self.plugin, record, self.seats)):
            self.match.start()
        else:
            close(record, "too_few", self._emit)

    def _owes_a_prize(self) -> bool:
        match = self.match
        return self.record.phase == "playing" and match.someone_earned_a_place() and bool(match.unplaced_players())

    def _expel_unplaced(self) -> None:
        """Those who sit idle must not cost a finisher the prize, so the match goes on without them."""
        keep_open(self.record, self._timing)
        for seat in self.match.unplaced_players():
            if self.record.phase == "playing":
                self._remove(seat, "idle")

    def _stop_awaiting(self) -> None:
        record = self.record
        awaited = [self.seats[number] for _, number in self.seats.excused("awaited")]
        nobody_came_back = not self.seats.is_attended(record.now)
        for seat in awaited:
            if self.absences.forfeits(seat):
                self._depart(seat, "away")
            else:
                mark_away(seat, record.now)
        if nobody_came_back and record.phase == "closed":
            # The server has lost them all, so none of them has walked out on the others.
            for seat in awaited:
                seat.quit = False

    def _review_absences(self) -> None:
        """Go on with the match if it waits for nobody any more, and pass on the lead of somebody who stays away."""
        held_clock = self.absences.holds_clock
        self.absences.review()
        if held_clock and not self.absences.holds_clock and self.record.phase == "playing":
            self.match.show_turn()
        if (heir := lobby.pass_lead(self.record, self.seats, self._timing)) is not None:
            self._emit(events.LeadPassed(self.record.seats.index(heir)))

    def _recover(self, seconds: float, restarted: bool, cut_off: list[int]) -> None:
        """Short waits start again. Longer ones get back only what the outage took."""
        record, timers, now = self.record, self.record.timers, self.record.now
        lost_connections = restarted or bool(cut_off)
        self.absences.recover(seconds, record.seats if restarted else [self.seats[number] for number in cut_off])
        if "join" in timers:
            again = now + (self._timing.grace if lost_connections else self._timing.join)
            timers["join"] = max(again, timers["join"] + seconds)
        if "idle" in timers:
            timers["idle"] += seconds
        if record.started_at is not None:
            record.started_at += seconds
        if record.phase == "playing":
            self.match.recover(seconds, restarted=restarted)

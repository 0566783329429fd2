"""The part of a room that every game shares: lobby, seats, leader, presence and closing."""

from abc import ABC, abstractmethod
from itertools import count
from operator import attrgetter

import msgspec
from msgspec.json import encode

from gameserver.game.context import Context, take_lines
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.effects import Effect, Release, Send
from gameserver.rooms.records import (
    AddBot,
    Cancel,
    Command,
    Drop,
    Expire,
    Join,
    Leave,
    Resume,
    RoomRecord,
    Seat,
    Start,
    Timer,
)
from gameserver.rooms.timing import Timing

MAX_CHAT = 240
MAX_BOTS = 32

_is_present = attrgetter("present")


class Room(ABC):
    """`check` may refuse a command and changes nothing. `handle` never refuses, so whatever it raises is a fault."""

    __slots__ = (
        "_ctx",
        "_effects",
        "_indices",
        "_now",
        "_options",
        "plugin",
        "record",
        "silent",
        "timing",
        "unsaved",
        "watched",
    )

    def __init__(self, plugin: Plugin, record: RoomRecord, timing: Timing) -> None:
        self.plugin = plugin
        self.record = record
        self.timing = timing
        self.watched = False
        self.silent = False  # during a replay, when no view needs building
        self.unsaved = False  # something has changed that replaying the journal would not bring back
        self._options = plugin.options(record.options)
        self._indices: dict[int, int] = {}  # account to seat
        self._effects: list[Effect] = []
        self._now = record.now
        self._ctx: Context | None = None

    # What the kind of game decides

    @abstractmethod
    def dump_match(self) -> bytes: ...

    @abstractmethod
    def load_match(self, stored: bytes) -> None: ...

    @abstractmethod
    def take_over(self, broken: "Room") -> None:
        """Serve the viewers of the room that this one was rebuilt to replace."""

    @abstractmethod
    def _begin(self) -> None:
        """Set the match up and show it to everyone."""

    @abstractmethod
    def _show_all(self, index: int | None) -> None:
        """Bring a returning seat, or a spectator, up to date."""

    @abstractmethod
    def _vacate(self, index: int) -> None:
        """A player has left the running match for good."""

    @abstractmethod
    def _set_timers(self) -> None:
        """Start or stop the match's timers to suit the state that a command left."""

    # Reading

    @property
    def players(self) -> list[Seat]:
        """The seats that humans hold, longest-standing first."""
        return [seat for seat in self.record.seats if seat.holder == "player"]

    @property
    def leader(self) -> Seat | None:
        return None if self.record.public else next((seat for seat in self.players if not seat.remote), None)

    @property
    def headcount(self) -> int:
        return sum(seat.holder != "nobody" for seat in self.record.seats)

    @property
    def _attended(self) -> bool:
        return any(map(_is_present, self.record.seats))

    def seat_of(self, account: int) -> int | None:
        if (known := self._indices.get(account)) is not None:
            return known
        for index, seat in enumerate(self.record.seats):
            if seat.account == account:
                if self.record.phase != "lobby":  # from then on, no seat moves
                    self._indices[account] = index
                return index
        return None

    def deserted(self, now: float) -> bool:
        """Whether nobody has been here for as long as players get to return after a restart."""
        return not self._attended and now >= self.record.now + self.timing.grace

    def next_timer(self) -> tuple[Timer, float] | None:
        timers = self.record.timers
        if not timers:
            return None
        name = min(timers, key=timers.__getitem__)
        return name, timers[name]

    def describe(self, index: int | None) -> dict[str, object]:
        record, leader = self.record, self.leader
        return {
            "code": record.code,
            "game": self.plugin.name,
            "options": msgspec.Raw(record.options),
            "public": record.public,
            "phase": record.phase,
            "you": None if index is None else record.seats[index].name,
            "leader": leader.name if leader else None,
            "players": self._player_list(index),
        }

    def _player_list(self, viewer: int | None) -> list[dict[str, object]]:
        entries = []
        for index, seat in enumerate(self.record.seats):
            if seat.holder != "nobody":
                is_ai = seat.holder == "bot"
                info = self.plugin.game.player_info(self.plugin.profile(seat.profile), own=index == viewer, is_ai=is_ai)
                number = {"seat": index} if self.plugin.realtime else {}
                entries.append({**info, **number, "name": seat.name, **({"is_ai": True} if is_ai else {})})
        return entries

    # What changes no state, and so needs no journal

    def chat(self, index: int, typed: str) -> list[Effect]:
        if not 1 <= len(text := typed.strip()) <= MAX_CHAT:
            raise Rejected("bad_chat", limit=MAX_CHAT)
        self._effects = []
        self._broadcast("chat", encode({"msg": text, "owner": self.record.seats[index].name}))
        return self._effects

    def greet_spectator(self, now: float) -> list[Effect]:
        self._effects = []
        if self.record.phase == "lobby":
            self._effects.append(Send(None, "users_waiting", encode(self.headcount)))
        else:
            self._now = now
            self._effects.append(Send(None, "start_game"))
            self._show_all(None)
        return self._effects

    # Refusals

    def check(self, command: Command) -> None:
        game = self.plugin.game
        match command:
            case Join(account):
                self._check_join(account)
            case Start(index) if self.record.run is None or self.record.phase != "lobby":
                self._check_leader(index)
                if self.headcount < game.min_players:
                    raise Rejected("too_few_players", count=game.min_players)
            case AddBot(index):
                self._check_leader(index)
                self._check_space()
                if sum(seat.account is None for seat in self.record.seats) >= MAX_BOTS:
                    raise Rejected("room_full")

    def _check_join(self, account: int) -> None:
        record = self.record
        if (index := self.seat_of(account)) is not None:
            if record.seats[index].holder != "player":
                raise Rejected("seat_lost")
        elif record.public and account not in record.matched:
            raise Rejected("not_matched")
        elif record.phase != "lobby":
            raise Rejected("seat_expired" if record.public else "already_started")
        else:
            self._check_space()

    def _check_leader(self, index: int) -> None:
        if self.record.public:
            raise Rejected("private_only")
        if self.record.phase != "lobby":
            raise Rejected("already_started")
        if self.record.seats[index] is not self.leader:
            raise Rejected("not_leader")

    def _check_space(self) -> None:
        if self.headcount >= self.plugin.game.max_players:
            raise Rejected("room_full")

    # Commands

    def handle(self, command: Command, now: float) -> list[Effect]:
        record = self.record
        self._effects = []
        self._now = now
        self._ctx = None
        record.seq += 1
        self._run(command)
        if record.phase == "playing":
            self._set_timers()
        record.now = now
        return self._effects

    def _run(self, command: Command) -> None:
        record = self.record
        match command:
            case Join():
                self._join(command)
            case Leave(index):
                if record.phase == "lobby" and record.public:
                    record.matched = [account for account in record.matched if account != record.seats[index].account]
                self._depart(record.seats[index])
            case Drop(index) if record.phase == "playing" and not record.matched:
                self._release(record.seats[index])
                self._stay_open()
            case Drop(index):
                self._depart(record.seats[index])
            case Start():
                self._start()
            case AddBot(_, loadout, level):
                names = {seat.name for seat in record.seats}
                free = next(name for n in count(1) if (name := f"Bot {n}") not in names)
                self._seat(Seat(free, holder="bot", loadout=loadout, level=level))
            case Expire(timer):
                record.timers.pop(timer, None)
                self._expire(timer)
            case Resume():
                self._resume(command)
            case Cancel():
                self._close()

    def _join(self, command: Join) -> None:
        record = self.record
        index = self.seat_of(command.account)
        if index is None:
            self._seat(self._new_seat(command))
            self._start_if_all_came()
            return
        seat = record.seats[index]
        if seat.name != self._free_name(command.name, seat):
            self._rename(index, command.name)
        seat.present |= not command.remote
        seat.remote = not seat.present
        self._stay_open()
        if command.remote:
            pass
        elif record.phase != "lobby":
            self._send(seat, "start_game")
            self._show_all(index)
        elif not record.public:
            self._send(seat, "users_waiting", encode(self.headcount))
            if seat is self.leader:
                self._send(seat, "game_owner")
        self._end_grace_if_all_came()

    def _new_seat(self, command: Join) -> Seat:
        name, remote = self._free_name(command.name), command.remote
        return Seat(name, command.account, command.profile, present=not remote, remote=remote, loadout=command.loadout)

    def _rename(self, index: int, name: str) -> None:
        seat = self.record.seats[index]
        seat.name = self._free_name(name, seat)

    def _free_name(self, wanted: str, owner: Seat | None = None) -> str:
        """Updates tell players apart by name, and guests may share one."""
        taken = {seat.name.casefold() for seat in self.record.seats if seat is not owner}
        names = (wanted if n == 1 else f"{wanted} ({n})" for n in count(1))
        return next(name for name in names if name.casefold() not in taken)

    def _seat(self, seat: Seat) -> None:
        self.record.seats.append(seat)
        self._stay_open()
        if not self.record.public:
            self._broadcast("users_waiting", encode(self.headcount))
        self._say("player_joined", player=seat.name)

    def _start_if_all_came(self) -> None:
        record = self.record
        if record.public and len(record.seats) == len(record.matched):
            self._expire("join")

    def _start(self) -> None:
        self.record.phase = "playing"
        self.record.started_at = self._now
        self.record.timers.pop("join", None)
        self._stay_open()
        self._broadcast("start_game")
        self._begin()

    def _depart(self, seat: Seat) -> None:
        record, leader = self.record, self.leader
        self._release(seat)
        self._say("player_left", player=seat.name)
        if record.phase == "lobby":
            record.seats.remove(seat)
            self._start_if_all_came()
        elif record.phase == "playing":
            self._vacate(record.seats.index(seat))
        else:
            seat.holder = "nobody"
        if record.phase == "closed" or (record.phase == "lobby" and record.public):
            return
        if record.phase != "playing" and not self.players:
            self._close()
            return
        self._broadcast("users_waiting", encode(self.headcount))
        if (heir := self.leader) and heir is not leader and record.phase != "finished":
            self._say("new_leader", player=heir.name)
            self._send(heir, "game_owner")
        self._end_grace_if_all_came()

    def _expire(self, timer: Timer) -> None:
        record = self.record
        if timer == "join" and self.headcount >= self.plugin.fewest_matched:
            self._start()
        elif timer == "grace":
            for seat in self.players:
                held = record.phase == "lobby" or (record.phase == "playing" and record.public)
                if held and not seat.present and not seat.remote:
                    self._depart(seat)
        else:
            self._close()

    def _end_grace_if_all_came(self) -> None:
        if "grace" in self.record.timers and all(seat.present or seat.remote for seat in self.players):
            del self.record.timers["grace"]
            self._expire("grace")

    def _resume(self, command: Resume) -> None:
        record, lost = self.record, command.restarted or bool(command.cut_off)
        for index in range(len(record.seats)) if command.restarted else command.cut_off:
            record.seats[index].present = False
        if record.run is None and (lost or "grace" in record.timers):
            record.timers["grace"] = self._now + self.timing.grace
        if "join" in record.timers:
            record.timers["join"] = self._now + (self.timing.grace if lost else self.timing.join)
        if record.started_at is not None:
            record.started_at += self._now - record.now  # the outage is not play time
        self._stay_open()

    def _stay_open(self) -> None:
        """A human did something, so the room is not abandoned."""
        wait = self.timing.linger if self.record.phase == "finished" else self.timing.abandon
        if self.record.run is None:
            self.record.timers["idle"] = self._now + wait

    def _close(self) -> None:
        if self.record.phase != "finished":
            self._broadcast("game_cancelled")
        for seat in self.record.seats:
            self._release(seat)
        self._effects.append(Release(None))
        self.record.phase = "closed"
        self.record.timers.clear()

    # Effects

    def _context(self) -> Context:
        """Each command draws from its own seed, so no snapshot has to hold a generator's state."""
        if self._ctx is None:
            self._ctx = self._new_context(b"%b:%d" % (self.record.seed, self.record.seq))
        return self._ctx

    def _new_context(self, seed: bytes) -> Context:
        seats = self.record.seats
        loadouts = [seat.loadout and self.plugin.loadout(seat.loadout) for seat in seats]
        return Context([seat.name for seat in seats], self._options, seed, loadouts)

    def _pass_on_lines(self) -> None:
        if self._ctx is not None:
            for code, fields in take_lines(self._ctx):
                self._say(code, **fields)

    def _release(self, seat: Seat) -> None:
        if seat.present:
            seat.present = False
            self._effects.append(Release(seat.account))

    def _send(self, seat: Seat, event: str, data: bytes | None = None) -> None:
        if seat.present:
            self._effects.append(Send(seat.account, event, data))

    def _broadcast(self, event: str, data: bytes | None = None) -> None:
        self._effects += [Send(seat.account, event, data) for seat in self.record.seats if seat.present]
        if self.watched:
            self._effects.append(Send(None, event, data))

    def _say(self, code: str, /, **fields: object) -> None:
        if not self.silent:
            line = {"msg": self.plugin.texts.render(code, fields), "owner": f"[{self.plugin.name.upper()}]"}
            self._broadcast("chat", encode(line))

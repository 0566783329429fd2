"""The real hub and the real journal, on a virtual clock and without sockets."""

import itertools
import json
import math
from contextlib import suppress
from random import Random

from sqlalchemy import StaticPool, create_engine, func, insert, select, update

from games.gatovid import Gatovid
from games.tictactoe import TicTacToe
from gameserver import Rejected
from gameserver.adapters.placing import MAY_TAKE_A_STAKE, PLACING, code_in
from gameserver.adapters.session import Session
from gameserver.adapters.switchboard import Switchboard
from gameserver.game.plugin import Plugin
from gameserver.hub.hub import Hub
from gameserver.hub.placement import LocalPlacement
from gameserver.hub.registry import SOON_SECONDS
from gameserver.hub.virtual_time import TOLERANCE_SECONDS, VirtualClock
from gameserver.rooms.timing import Timing
from gameserver.runtime.seatings import Seatings
from gameserver.storage import journal, profiles, ratings, rooms, schema, standing_rooms
from gameserver.storage.cashier import Cashier
from gameserver.storage.settling import Settler
from tests.support.inbox import Inbox, argument_of
from tests.support.nim import Nim


class World:
    def __init__(self, *games, seed=0, max_rooms=1000, language="en"):
        self.clock = VirtualClock(1000.0)
        self.timing = Timing()
        self.random = Random(seed)
        self.max_rooms = max_rooms
        self.language = language
        self.connection = create_engine(
            "sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False}
        ).connect()
        schema.metadata.create_all(self.connection)
        self.connection.execute(insert(schema.uptime).values(id=1, seconds=0))
        self.accounts = 0
        self.downtime = 0
        self.nodes, self.stake_ids = itertools.count(1), itertools.count(1)
        self.restart(*games, after=0)

    @property
    def now(self):
        return self.clock.now

    def restart(self, *games, after=5):
        """As after a crash: all that is left is the database."""
        self.plugins = {kind.name: Plugin(kind, self.language) for kind in (Gatovid, TicTacToe, Nim, *games)}
        self.settler, placement = Settler(self.plugins), LocalPlacement()
        self.open_storage()
        self.hub = Hub(self.plugins, self.timing, self.random, placement, max_rooms=self.max_rooms)
        self.adapter = Switchboard(self.hub, self.plugins, "gatovid", self.timing)
        self.connected = {}
        self.events_to_come = []  # They were sent while messages were being delivered.
        self.seatings = Seatings(lambda account, code: None)
        stopped_at = self.now
        self.clock.now += after
        self.downtime += after
        for code in self.codes():
            placement.keep_code(code)
        self.hub.count_sleeping_rooms(rooms.count_sleeping(self.connection))
        for stored in rooms.read_awake(self.connection, self.now):
            stored.stopped_at = stopped_at
            self.hub.restore(stored, self.now)
        self.hub.begin_standing_rooms(standing_rooms.read(self.connection, self.plugins), self.now)
        self.flush()
        self.cashier.retry_now(self.connection, self.now)
        self.return_stakes()

    def open_storage(self):
        self.cashier = Cashier(self.plugins, next(self.nodes))

    def flush(self):
        batch, delivery = self.hub.take_batch(), self.adapter.outbox.take()
        if batch.sleeping:
            self._give_sign_of_life()
        self.write(batch, delivery)
        self.hub.note_ratings(batch, self.now)
        for session, messages in delivery.messages.items():
            if session in self.connected:
                session.peer.deliver(messages)
        if batch.results:
            # The changes of rating are a command, which the next commit stores.
            self.flush()
        while self.events_to_come:
            self.events_to_come.pop(0)()

    def write(self, batch, delivery):
        self.cashier.write(self.connection, batch, self.now)
        journal.write(self.connection, batch, self.plugins, self.settler, self.now)

    def return_stakes(self):
        """What a server does once a second: return the stakes that no room has claimed, or that are still owed."""
        while self.cashier.staking_plugins() and self.cashier.catch_up(self.connection, (), self.now):
            pass

    def wait(self, seconds):
        until = self.now + seconds
        while True:
            # A room that falls asleep during this step cannot be due within it.
            step = min(until - self.now, SOON_SECONDS, self._seconds_to_next_wake())
            self.clock.advance(self.hub, max(0, step), self.flush)
            if self._seconds_to_next_wake() <= TOLERANCE_SECONDS:
                self._give_sign_of_life(ahead=1e-6)
                self.wake(*rooms.due_codes(self.connection, self.now))
            elif self.now >= until - TOLERANCE_SECONDS:
                self.return_stakes()
                return

    def wake(self, *codes):
        if asleep := [code for code in codes if not self.hub.holds(code)]:
            self.flush()
            self._give_sign_of_life()
            for stored in rooms.read_by_code(self.connection, asleep, self.now):
                self.hub.restore(stored, self.now)
            self.flush()

    def _give_sign_of_life(self, ahead=0):
        self.connection.execute(update(schema.uptime).values(seconds=self.now - self.downtime + ahead))

    def _seconds_to_next_wake(self):
        if not self.hub.has_sleeping_rooms():
            return math.inf
        wake_at = self.connection.scalar(select(func.min(schema.rooms.c.wake_at)).where(rooms.IS_OPEN))
        return math.inf if wake_at is None else wake_at + self.downtime - self.now

    def player(self, name):
        self.accounts += 1
        self.connection.execute(insert(schema.accounts).values(id=self.accounts, name=name, created_at=0))
        return Player(self, self.accounts, name)

    def players(self, count):
        return [self.player(f"p{self.accounts}") for _ in range(count)]

    def lobby(self, count, game="gatovid"):
        leader, *others = players = self.players(count)
        leader.ok("create_game", {"game": game})
        code = leader.last("create_game")["code"]
        for player in others:
            player.ok("join", code)
        return code, players

    def match(self, count=2, game="gatovid"):
        code, players = self.lobby(count, game)
        players[0].ok("start_game")
        return code, players

    def found(self, count, game="gatovid"):
        players = self.players(count)
        for player in players:
            player.ok("search_game", {"game": game})
        if not players[0].seen("found_game"):
            self.wait(self.timing.search)
        return players[0].last("found_game")["code"], players

    def public_match(self, count=2, game="gatovid"):
        code, players = self.found(count, game)
        for player in players:
            player.ok("join", code)
        return code, players

    def codes(self):
        """Of all open rooms, whether awake, asleep or set aside."""
        return list(rooms.open_codes(self.connection))

    def room(self, code):
        self.wake(code)
        return self.hub.find(code).room

    def state(self, code):
        return self.room(code).match.engine.state

    def play_out(self, code, players, until=None):
        """Have the game's bot move for the players, through their own connections."""
        room = self.room(code)
        while room.record.phase == "playing" and not (until and until()):
            seat = room.match.engine.acting[0]
            mover = next((p for p in players if p.account == room.record.seats[seat].account), None)
            if mover is None or room.record.seats[seat].holder == "bot":
                self.wait(1)
            else:
                mover.ok(*argument_of(room.plugin.game.bot(room.match.engine.state, seat, self.random)))

    def rows(self, table):
        return self.connection.execute(select(schema.metadata.tables[table])).all()


class Player(Inbox):
    """It is also its session's peer."""

    def __init__(self, world, account, name):
        self.world, self.account, self.name = world, account, name
        self.address = f"address of {account}"
        self.connect()

    def connect(self, returns=False):
        self.clear()
        stored = (table.read_all(self.world.connection, self.account) for table in (profiles, ratings))
        self.session = Session(self.account, self.name, *stored, peer=self, returns=returns)
        self.world.connected[self.session] = self
        return self

    def drop(self):
        del self.world.connected[self.session]
        self.world.adapter.disconnect(self.session, self.world.now)
        self.world.flush()

    def twin(self):
        """Another connection of the same account."""
        return Player(self.world, self.account, self.name)

    def send(self, event, *arguments):
        answer = self.carry_out(self.session, event, arguments)
        return answer and json.loads(answer)

    def carry_out(self, session, event, arguments, ack=None):
        """What the runtime does with an event. With `ack`, the answer is delivered too."""
        world = self.world
        if event in PLACING and world.hub.has_sleeping_rooms():
            self._wake_rooms_for(session, event, arguments)
        terms = taken = None
        try:
            if event in MAY_TAKE_A_STAKE and world.cashier.staking_plugins():
                terms = world.adapter.stake_terms(session, event, arguments, world.now)
            if terms is not None and (taken := self.pay(terms)) is not None:
                answer = world.adapter.request_with_stake(session, event, arguments, world.now, taken)
            else:
                answer = world.adapter.request(session, event, arguments, world.now)
        except Rejected as refusal:
            answer = world.adapter.word(session, refusal, terms and terms.plugin.texts)
        session.stored_seats = ()
        if ack is not None:
            world.adapter.outbox.send(session, ack, answer)
        world.flush()
        if taken is not None:
            world.cashier.return_if_unclaimed(world.connection, taken.stake.id, world.now)
        return answer

    def pay(self, terms):
        """The stake that has been taken, or None for a search."""
        world = self.world
        world.flush()
        if terms.is_dry_run:
            return world.cashier.check_can_pay(world.connection, self.account, terms)
        return world.cashier.take(world.connection, next(world.stake_ids), self.account, terms)

    def _wake_rooms_for(self, session, event, arguments):
        world = self.world
        session.stored_seats = rooms.seats_of(world.connection, self.account)
        if event == "leave":
            world.wake(*world.adapter.protocol1.lost_seats(session))
        elif spare := world.hub.sleeping_room_to_give_up(session.claimant):
            world.wake(spare)
        if event in ("join", "watch"):
            with suppress(Rejected):
                world.wake(code_in(session, event, arguments))

    def deliver(self, messages):
        for event, data in messages:
            self.record(event, None if data is None else json.loads(data))

    def heard_within(self, seconds):
        return True

    def ok(self, event, *arguments):
        answer = self.send(event, *arguments)
        assert answer is None or "error" not in answer, answer
        return answer

    def refused(self, event, *arguments):
        return self.send(event, *arguments)["code"]

    def set_profile(self, game, **fields):
        """Store a profile with these fields, as an operator would."""
        is_new = profiles.read(self.world.connection, self.account, game) is None
        profiles.write(self.world.connection, self.account, game, json.dumps(fields).encode(), is_new=is_new)
        self.session.profiles = profiles.read_all(self.world.connection, self.account)

    def profile(self, game="gatovid"):
        return self.world.plugins[game].profile(profiles.read_all(self.world.connection, self.account).get(game))


def on_turn(players):
    """The players, with the one whose turn it is first."""
    return sorted(players, key=lambda player: player.view["current_turn"] != player.name)

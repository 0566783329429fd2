"""Whatever happens to tables and servers, in whatever order, chips are never made or lost."""

import json
from collections import Counter
from contextlib import contextmanager, suppress
from random import Random
from unittest.mock import Mock

import pytest

from gameserver import Rejected
from gameserver.hub import quarantine
from gameserver.runtime.writer import Writer
from gameserver.storage import profiles
from tests.support.live import PATIENCE
from tests.support.pot import PURSE, LivePot, Pot
from tests.support.world import Player, World

SEEDS = 3
PLAYERS = 5
STEPS = 300
KEEP_SECONDS = 40
GAMES = {"pot": Pot, "livepot": LivePot}
# Each of these fails a room's write at another point: before its stakes are stored, or after.
REFUSED_STATEMENTS = ["UPDATE ON stakes", "INSERT ON seats", "DELETE ON seats", "UPDATE OF snapshot ON rooms"]


class Killed(Exception):
    pass


def finish(coroutine):
    """The result of a coroutine that never has to wait."""
    with pytest.raises(StopIteration) as stop:
        coroutine.send(None)
    return stop.value.value


class FragileWorld(World):
    """It commits through the server's own writer, with its commit log, and can die just before a commit."""

    remote = shared = dies_before_commit = False
    refusals = 0

    async def run(self, work, *arguments, **keywords):
        """As the writer's database."""
        with self.connection.begin_nested():
            return work(self.connection, *arguments, **keywords)

    async def run_statement(self, statement, parameters):
        self.connection.exec_driver_sql(statement, parameters)

    def open_storage(self):
        super().open_storage()
        clock = Mock(now=lambda: self.now)
        self.writer = Writer(self, Mock(), self.plugins, self.settler, self.cashier, clock)
        assert finish(self.writer.open()) == []

    def write(self, batch, delivery):
        if batch.stakes and self.dies_before_commit:
            raise Killed
        if batch and (refused := finish(self.writer.write(batch))):
            self.refusals += 1
            self.hub.withdraw(batch, refused, self.now)
            self.adapter.outbox.retract(delivery, {each.room for each in refused}, lambda _: b"{}")


class Gambler(Player):
    after_paying = None

    def pay(self, terms):
        taken = super().pay(terms)
        if taken is not None and self.after_paying is not None:
            self.after_paying()
        return taken


class Casino:
    """Players at tables, and all that can happen to them. `step` picks one such thing."""

    def __init__(self, seed):
        self.random, self.world = Random(seed), FragileWorld(*GAMES.values(), seed=seed)
        self.players = [Gambler(self.world, each.account, each.name) for each in self.world.players(PLAYERS)]
        self.seen = Counter()
        self.inputs = 0

    def enter(self):
        """A player opens a table, joins one or searches for one."""
        player, codes = self._player(in_room=False), self.world.codes()
        choice = {"game": self.random.choice(list(GAMES)), "options": {"buy_in": self.random.choice([0, 10, 60])}}
        if player.session.found:
            player.send("join", player.session.found)
        elif codes and self.random.random() < 0.7:
            player.send("join", self.random.choice(sorted(codes)))
        elif self.random.random() < 0.2:
            player.send("search_game", choice)
        elif player.send("create_game", choice) is None and self.random.random() < 0.8:
            player.send("start_game")

    def play(self):
        player = self._player(in_room=True)
        move = self.random.choices(["bet", "collect", "finish", "abort"], [12, 4, 1, 1])[0]
        chips = self.random.randint(1, 9)
        if not player.session.in_realtime_room:
            player.send(move, *([chips] if move == "bet" else []))
        elif move != "abort":
            self.inputs += 1
            player.send("input", {"seq": self.inputs, move: chips if move == "bet" else True})
            self.world.wait(0.5)

    def leave(self):
        self._player(in_room=True).send("leave")

    def reconnect(self):
        player = self._player(in_room=True)
        player.drop()
        player.connect()

    def cancel(self):
        for code in self._some_room():
            self.world.wake(code)
            with suppress(Rejected):
                self.world.hub.close_room(code, self.world.now)
        self.world.flush()

    def remove(self):
        self.world.hub.unseat(self._player(in_room=True).account, self.world.now)
        self.world.flush()

    def wait(self, seconds=None):
        self.world.wait(seconds or self.random.choice([1, 3, 11]))

    def _close_rooms_set_aside(self):
        world = self.world
        held = {row.id for row in world.rows("stakes") if row.room}
        for code in sorted({row.code for row in world.rows("rooms")}):
            world.hub.close_set_aside(world.hub.rooms_set_aside(code), world.now)
        world.flush()
        self.seen["closed_aside"] += len(held - {row.id for row in world.rows("stakes") if row.room})

    def kill(self):
        self._restart(*GAMES.values())

    def restart_without_a_game(self):
        self._restart(self.random.choice(list(GAMES.values())))
        self.check()
        self.wait(seconds := self.random.choice([1, KEEP_SECONDS]))
        if seconds == KEEP_SECONDS:
            self._close_rooms_set_aside()
        self.check()
        self.kill()

    def kill_before_join(self):
        with self._after_paying(Mock(side_effect=Killed)):
            self.enter()

    def kill_before_commit(self):
        self.world.dies_before_commit = True
        self._anything()
        self.world.dies_before_commit = False

    def cancel_before_join(self):
        with self._after_paying(lambda: (self.check(), self.cancel())):
            self.enter()

    def refuse_writes(self):
        statement = self.random.choice(REFUSED_STATEMENTS)
        # Only a room's own write changes the amount or sets the room, so the other changes to stakes go through.
        only = "WHEN NEW.room IS NOT NULL OR OLD.room IS NOT NULL" if "stakes" in statement else ""
        execute = self.world.connection.exec_driver_sql
        execute(f"CREATE TRIGGER refusing BEFORE {statement} {only} BEGIN SELECT RAISE(ABORT, 'no'); END")
        self._anything()
        execute("DROP TRIGGER refusing")
        self.world.flush()

    def step(self):
        weights = {self.enter: 10, self.play: 10, self.leave: 2, self.kill_before_commit: 2, self.refuse_writes: 2}
        rare = self.reconnect, self.cancel, self.remove, self.wait, self.kill, self.restart_without_a_game
        weights |= dict.fromkeys([*rare, self.kill_before_join, self.cancel_before_join], 1)
        (happen,) = self.random.choices(list(weights), list(weights.values()))
        try:
            happen()
        except Killed:
            self.seen[happen.__name__] += 1
            self.world.dies_before_commit = False
            self._check_sum()
            self.kill()
        assert [row for row in self.world.rows("stakes") if row.node is not None] == []

    def check(self):
        """The sum is right, and each stake that a room plays with is a row of that room, with the same value."""
        self._check_sum()
        hub, rows = self.world.hub, self.world.rows("stakes")
        for hosted in [hub.find(code) for code in self.world.codes() if hub.is_awake(code)]:
            seats = [] if hosted.room.record.phase == "finished" else hosted.room.seats.players
            held = {row.id: row for row in rows if row.room == hosted.id}
            assert {stake: row.account for stake, row in held.items()} == {
                seat.stake.id: seat.account for seat in seats
            }
            # What a tick has changed is stored only with the next checkpoint.
            if not (hosted.plugin.realtime and hosted.room.match.stakes.changes):
                assert [held[seat.stake.id].amount for seat in seats] == [seat.stake_value for seat in seats]

    def close(self):
        self.kill()
        for code in self.world.codes():
            self.world.wake(code)
            self.world.hub.close_room(code, self.world.now)
        self.world.flush()

    def profiles(self):
        return [json.loads(row.data) for row in self.world.rows("profiles")]

    def _check_sum(self):
        won = sum(profile["chips"] - PURSE for profile in self.profiles())
        assert won + sum(row.amount for row in self.world.rows("stakes")) == 0

    def _anything(self):
        self.random.choice([self.enter, self.enter, self.play, self.leave, self.cancel])()

    def _player(self, in_room):
        suitable = [each for each in self.players if (each.session.channel is not None) == in_room]
        return self.random.choice(suitable or self.players)

    def _some_room(self):
        codes = sorted(self.world.codes())
        return self.random.sample(codes, min(1, len(codes)))

    def _restart(self, *games):
        self.world.restart(*games)
        for player in self.players:
            player.connect()

    @contextmanager
    def _after_paying(self, happen):
        Gambler.after_paying = staticmethod(happen)
        try:
            yield
        finally:
            Gambler.after_paying = None


def play(seed):
    """Gives how often each of the rare cases came up."""
    casino = Casino(seed)
    for _ in range(STEPS):
        casino.step()
        casino.check()
    casino.close()
    casino.check()
    assert casino.world.rows("stakes") == []
    assert all(profile["taken"] == profile["returned"] for profile in casino.profiles())
    winners = sum(profile["chips"] > PURSE for profile in casino.profiles())
    return casino.seen + Counter(refused=casino.world.refusals, winners=winners)


def test_chips_are_never_made_or_lost(monkeypatch):
    monkeypatch.setattr(quarantine, "KEEP_SECONDS", KEEP_SECONDS)
    monkeypatch.setattr(profiles, "TRANSACTION_WAIT_SECONDS", PATIENCE)
    seen = sum(map(play, range(SEEDS)), Counter())
    assert seen.keys() == {"kill_before_join", "kill_before_commit", "closed_aside", "refused", "winners"}

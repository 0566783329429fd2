"""Rooms and matchmaking under random joins, leaves, drops, pauses, moves, clock jumps and crashes."""

from collections import Counter
from unittest.mock import patch

import msgspec
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from games.gatovid.cards import DECK
from gameserver.adapters.protocol1.channel import Channel
from gameserver.hub.hosted_room import HostedRoom
from gameserver.rooms.snapshots import read_record
from gameserver.storage import rooms
from tests.support.inbox import argument_of
from tests.support.world import World

who = st.integers(0, 8)
which = st.integers(0, 5)
games = st.sampled_from(["gatovid", "gatovid", "gatovid", "nim"])


def contents(room):
    engine = room.match.turns
    return msgspec.to_builtins(room.record), engine.state, engine.turn, engine.places


class Rooms(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 999), private=st.integers(2, 6), public=st.integers(2, 3), start=st.booleans())
    def open(self, seed, private, public, start):
        self.world = world = World(seed=seed)
        self.check_each_hand_as_it_leaves()
        self.players = world.public_match(public)[1] + (world.match if start else world.lobby)(private)[1]
        self.players += world.players(9 - len(self.players))

    def check_each_hand_as_it_leaves(self):
        """A command may send several updates, so each is compared with the state as it is made."""
        notify = Channel.notify

        def checked(channel, event):
            staged, room = channel._audience.staged, channel.hosted.room
            before = len(staged)
            notify(channel, event)
            for session, (name, data) in staged[before:]:
                if name == "game_update" and b'"hand"' in data:
                    own = room.match.engine.state.hands[room.seats.number_of(session.account)]
                    assert not session.watching and msgspec.json.decode(data)["hand"] == msgspec.to_builtins(own)

        self.patch = patch.object(Channel, "notify", checked)
        self.patch.start()

    @property
    def awake(self):
        return [self.world.room(code) for code in self.world.codes() if self.world.hub.is_awake(code)]

    def in_room(self, room, *, watching):
        sessions = (player.session for player in self.players)
        return {
            each.account: each.peer for each in sessions if (each.code, each.watching) == (room.record.code, watching)
        }

    @rule(who=who, event=st.sampled_from(["create_game", "search_game"]), game=games)
    def look_for_a_room(self, who, event, game):
        self.players[who].send(event, {"game": game})

    @rule(who=who, which=which, event=st.sampled_from(["join", "join", "watch"]))
    def enter(self, who, which, event):
        if codes := sorted(self.world.codes()):
            self.players[who].send(event, codes[which % len(codes)])

    @rule(which=which)
    def everybody_joins(self, which):
        if codes := sorted(self.world.codes()):
            for player in self.players:
                player.send("join", player.session.found or codes[which % len(codes)])

    @rule(who=who, event=st.sampled_from(["leave", "start_game", "add_bot", "stop_searching", "play_pass"]))
    def send(self, who, event):
        self.players[who].send(event)

    @rule(who=who, paused=st.booleans())
    def pause(self, who, paused):
        self.players[who].send("pause_game", paused)

    @rule(who=who, returns=st.booleans())
    def drop(self, who, returns):
        self.players[who].drop()
        self.players[who].connect(returns)

    @rule(which=which)
    def everybody_drops(self, which):
        for player in self.players[which:]:
            player.drop()
            player.connect()
        self.world.wait(self.world.timing.sleep)

    @rule(moves=st.sampled_from([1, 5, 40]), clever=st.booleans())
    def play(self, moves, clever):
        world = self.world
        for room in self.awake * moves:
            if room.record.phase == "playing" and room.record.paused_by is None:
                engine = room.match.turns
                seat = engine.acting[0]
                if (player := self.in_room(room, watching=False).get(room.seats[seat].account)) is not None:
                    choose = engine.bot_action if clever else engine.random_action
                    player.ok(*argument_of(choose(seat, world.random)))

    @rule(seconds=st.sampled_from([0.6, 5, 10, 30, 95, 301]))
    def wait(self, seconds):
        self.world.wait(seconds)

    @rule(rejoin=st.booleans())
    def crash(self, rejoin):
        codes = [player.session.code for player in self.players]
        self.world.restart()
        for player, code in zip(self.players, codes, strict=True):
            player.connect()
            if code and rejoin:
                player.send("join", code)

    @invariant()
    def seats_fit_and_match_the_connections(self):
        for room in self.awake:
            accounts = [seat.account for seat in room.seats if seat.account is not None]
            assert len(room.seats) <= room.plugin.game.max_players
            assert len(accounts) == len(set(accounts))
            connected = {seat.account for seat in room.seats if seat.absence is None}
            assert connected == self.in_room(room, watching=False).keys()
        for player in self.players:
            assert player.session.code is None or self.world.hub.is_awake(player.session.code)

    @invariant()
    def the_stored_seats_are_those_that_players_hold(self):
        rows = [row for row in self.world.rows("rooms") if row.closed_at is None]
        records = [read_record(row.snapshot) for row in rows if row.wake_at is not None]
        records += [room.record for room in self.awake]
        held = {
            (seat.account, record.id, seat.is_cut_off)
            for record in records
            for seat in record.seats
            if seat.holder == "player"
        }
        assert {(row.account, row.room, row.cut_off) for row in self.world.rows("seats")} == held
        assert len(records) == len(rows) == sum(self.world.hub.statistics().rooms.values())

    @invariant()
    def no_turn_hangs(self):
        world = self.world
        for room in self.awake:
            record = room.record
            assert world.hub.next_deadline() <= min(record.timers.values())
            if record.phase == "playing" and self.in_room(room, watching=False):
                limits = {"turn": 30, "pause": world.timing.pause, "grace": world.timing.grace}
                assert any(record.timers.get(name, 1e9) <= world.now + limit + 1e-6 for name, limit in limits.items())

    @invariant()
    def the_71_cards_are_conserved_and_each_player_knows_only_their_hand(self):
        for room in self.awake:
            state = room.match.engine.state
            if room.plugin.name != "gatovid" or state is None:
                continue
            held = [card for hand in state.hands for card in hand]
            laid = [card for body in state.bodies for pile in body for card in pile.cards]
            assert Counter(state.deck + held + laid) == Counter(DECK)
            for account, player in self.in_room(room, watching=False).items():
                assert player.view["hand"] == msgspec.to_builtins(state.hands[room.seats.number_of(account)])
            for watcher in self.in_room(room, watching=True).values():
                start = max(index for index, (name, _) in enumerate(watcher.events) if name == "start_game")
                assert "hand" not in str(watcher.events[start:]).replace("hands", "")

    @invariant()
    def cards_travel_only_as_the_own_hand_or_in_bodies(self):
        for player in self.players:
            for event, data in player.events:
                rest = (
                    {k: v for k, v in data.items() if k not in ("hand", "bodies")} if event == "game_update" else data
                )
                assert "card_type" not in str(rest)
            del player.events[
                : max((i for i, (name, _) in enumerate(player.events) if name == "start_game"), default=0)
            ]

    @invariant()
    def the_journal_gives_the_same_rooms(self):
        world = self.world
        stored = {room.code: room for room in rooms.read_awake(world.connection, world.now)}
        assert stored.keys() == {room.record.code for room in self.awake}
        for code, room in stored.items():
            self.assert_replays(world.room(code), room.snapshot, room.entries)

    def assert_replays(self, live, snapshot, entries):
        copy = HostedRoom(live.plugin, self.world.timing, snapshot, entries, on_fault=None).room
        assert contents(copy) == contents(live)

    def teardown(self):
        if not hasattr(self, "world"):
            return
        self.patch.stop()
        world, hub = self.world, self.world.hub
        world.wake(*world.codes())
        for row in world.rows("rooms"):
            if row.closed_at is None and row.opening is not None:
                entries = [entry.entry for entry in world.rows("journal") if entry.room == row.id]
                self.assert_replays(world.room(row.code), row.opening, entries[row.opening_seq :])
        for player in self.players:
            player.drop()
        world.wait(3 * world.timing.abandon)
        assert (sum(hub.statistics().rooms.values()), hub.statistics().searching) == (0, 0)
        assert hub.next_deadline() is None
        assert world.codes() == world.rows("seats") == []
        ours = {match.room for match in world.rows("matches") if match.game == "gatovid"}
        paid = [row for row in world.rows("results") if row.room in ours and row.account and not row.quit]
        assert sum(player.profile().games for player in self.players) == len(paid)


TestRooms = Rooms.TestCase
# Shrinking a failure would take many minutes, and the failing steps are printed anyway.
TestRooms.settings = settings(max_examples=60, stateful_step_count=50, phases=[Phase.generate])

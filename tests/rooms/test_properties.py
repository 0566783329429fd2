"""Rooms and matchmaking under random joins, leaves, drops, pauses, moves, clock jumps and crashes."""

from collections import Counter

import msgspec
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from games.gatovid.cards import DECK
from gameserver.rooms.effects import Send
from gameserver.rooms.journal import JournaledRoom
from gameserver.storage import journal
from tests.support.inbox import argument_of
from tests.support.world import World

who = st.integers(0, 8)
which = st.integers(0, 5)
games = st.sampled_from(["gatovid", "gatovid", "gatovid", "nim"])


class Rooms(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 999), private=st.integers(2, 6), public=st.integers(2, 3), start=st.booleans())
    def open(self, seed, private, public, start):
        self.world = world = World(seed=seed)
        self.check_each_hand_as_it_leaves()
        self.players = world.public_match(public)[1] + (world.match if start else world.lobby)(private)[1]
        self.players += world.players(9 - len(self.players))

    def check_each_hand_as_it_leaves(self):
        deliver = self.world.hub.rooms.deliver

        def checked(table, effects):
            for effect in effects:
                if isinstance(effect, Send) and effect.event == "game_update" and b'"hand"' in effect.data:
                    own = table.room.state.hands[table.room.seat_of(effect.account)]
                    gone = effect.account not in (seat.account for seat in table.room.players)
                    assert gone or msgspec.json.decode(effect.data)["hand"] == msgspec.to_builtins(own)
            deliver(table, effects)

        self.world.hub.rooms.deliver = checked

    @property
    def tables(self):
        return list(self.world.hub.rooms.tables.values())

    @rule(who=who, event=st.sampled_from(["create_game", "search_game"]), game=games)
    def look_for_a_room(self, who, event, game):
        self.players[who].send(event, {"game": game})

    @rule(who=who, which=which, event=st.sampled_from(["join", "join", "watch"]))
    def enter(self, who, which, event):
        if tables := self.tables:
            self.players[who].send(event, tables[which % len(tables)].room.record.code)

    @rule(which=which)
    def everybody_joins(self, which):
        if tables := self.tables:
            for player in self.players:
                player.send("join", player.client.found or tables[which % len(tables)].room.record.code)

    @rule(who=who, event=st.sampled_from(["leave", "start_game", "add_bot", "stop_searching", "play_pass"]))
    def send(self, who, event):
        self.players[who].send(event)

    @rule(who=who, paused=st.booleans())
    def pause(self, who, paused):
        self.players[who].send("pause_game", paused)

    @rule(who=who)
    def drop(self, who):
        self.players[who].drop()
        self.players[who].connect()

    @rule(moves=st.sampled_from([1, 5, 40]), clever=st.booleans())
    def play(self, moves, clever):
        world = self.world
        for table in self.tables * moves:
            room = table.room
            if room.record.phase == "playing" and room.record.paused_by is None:
                seat = room.progress.acting[0]
                if (client := table.seated.get(room.record.seats[seat].account)) is not None:
                    legal = room.game.legal_actions(room.state, seat)
                    action = room.game.bot(room.state, seat, world.random) if clever else world.random.choice(legal)
                    world.connected[client].ok(*argument_of(action))

    @rule(seconds=st.sampled_from([0.6, 5, 10, 30, 95, 301]))
    def wait(self, seconds):
        self.world.wait(seconds)

    @rule(rejoin=st.booleans())
    def crash(self, rejoin):
        codes = [player.client.table and player.client.table.room.record.code for player in self.players]
        self.world.restart()
        self.check_each_hand_as_it_leaves()
        for player, code in zip(self.players, codes, strict=True):
            player.connect()
            if code and rejoin:
                player.send("join", code)

    @invariant()
    def seats_fit_and_match_the_connections(self):
        for table in self.tables:
            seats = table.room.record.seats
            accounts = [seat.account for seat in seats if seat.account is not None]
            assert len(seats) <= table.room.game.max_players
            assert len(accounts) == len(set(accounts))
            assert {seat.account for seat in seats if seat.present} == table.seated.keys()
        for player in self.players:
            bound = [table for table in self.tables if player.client in (*table.seated.values(), *table.spectators)]
            assert bound == ([player.client.table] if player.client.table else [])

    @invariant()
    def no_turn_hangs(self):
        world = self.world
        for table in self.tables:
            record = table.room.record
            assert world.hub.next_deadline() <= min(record.timers.values())
            if record.phase == "playing" and table.seated:
                limits = {"turn": 30, "pause": world.timing.pause, "grace": world.timing.grace}
                assert any(record.timers.get(name, 1e9) <= world.now + limit + 1e-6 for name, limit in limits.items())

    @invariant()
    def the_71_cards_are_conserved_and_each_player_knows_only_their_hand(self):
        for table in self.tables:
            room, state = table.room, table.room.state
            if room.plugin.name != "gatovid" or state is None:
                continue
            held = [card for hand in state.hands for card in hand]
            laid = [card for body in state.bodies for pile in body for card in pile.cards]
            assert Counter(state.deck + held + laid) == Counter(DECK)
            for account, client in table.seated.items():
                assert self.world.connected[client].view["hand"] == msgspec.to_builtins(
                    state.hands[room.seat_of(account)]
                )
            for client in table.spectators:
                events = self.world.connected[client].events
                start = max(index for index, (name, _) in enumerate(events) if name == "start_game")
                assert "hand" not in str(events[start:]).replace("hands", "")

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
        stored = {room.code: room for room in journal.read_open(world.connection)}
        assert stored.keys() == world.hub.rooms.tables.keys()
        for code, room in stored.items():
            self.assert_replays(world.room(code), room.snapshot, room.entries)

    def assert_replays(self, live, snapshot, entries):
        copy = JournaledRoom(live.plugin, self.world.timing, snapshot, entries).room
        assert msgspec.to_builtins(copy.record) == msgspec.to_builtins(live.record)
        assert (copy.state, copy.progress) == (live.state, live.progress)

    def teardown(self):
        if not hasattr(self, "world"):
            return
        world, hub = self.world, self.world.hub
        for row in world.rows("rooms"):
            if row.closed_at is None and row.opening is not None:
                entries = [entry.entry for entry in world.rows("journal") if entry.room == row.id]
                self.assert_replays(world.room(row.code), row.opening, entries[row.opening_seq :])
        for player in self.players:
            player.drop()
        world.wait(3 * world.timing.abandon)
        assert hub.rooms.tables == hub.queues == hub.searching == {}
        assert hub.next_deadline() is None
        assert journal.read_open(world.connection) == []
        ours = {match.room for match in world.rows("matches") if match.game == "gatovid"}
        paid = [row for row in world.rows("results") if row.room in ours and row.account and not row.quit]
        assert sum(player.profile().games for player in self.players) == len(paid)


TestRooms = Rooms.TestCase
TestRooms.settings = settings(max_examples=60, stateful_step_count=50)

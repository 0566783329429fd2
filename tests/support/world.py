"""The real hub and the real journal, on a virtual clock and without sockets."""

import json
from random import Random

from sqlalchemy import StaticPool, create_engine, insert, select

from games.gatovid import Gatovid
from games.tictactoe import TicTacToe
from gameserver import Rejected
from gameserver.game.plugin import Plugin
from gameserver.rooms.directory import Client
from gameserver.rooms.hub import Hub
from gameserver.rooms.timing import Timing
from gameserver.storage import journal, profiles, ratings, results, schema
from gameserver.storage.settling import Settler
from tests.support.inbox import Inbox, argument_of
from tests.support.nim import Nim


class World:
    def __init__(self, *games, seed=0, max_rooms=1000, language="en"):
        self.now = 1000.0
        self.timing = Timing()
        self.random = Random(seed)
        self.max_rooms = max_rooms
        self.language = language
        self.connection = create_engine(
            "sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False}
        ).connect()
        schema.metadata.create_all(self.connection)
        self.accounts = 0
        self.restart(*games, after=0)

    def _boot(self, games):
        kinds = (Gatovid, TicTacToe, Nim, *games)
        self.plugins = {kind.name: Plugin(kind, self.language) for kind in kinds}
        self.settler = Settler(self.plugins)
        self.hub = Hub(self.plugins, "gatovid", self.timing, self.random, self.max_rooms)
        self.connected = {}

    def restart(self, *games, after=5):
        """As after a crash: all that is left is the database."""
        self._boot(games)
        self.now += after
        for stored in journal.read_open(self.connection):
            self.hub.restore(stored, self.now)
        self.hub.standing.begin(results.last_runs(self.connection, self.plugins), self.now)
        self.flush()

    def flush(self):
        batch, outbox = self.hub.rooms.drain()
        journal.write(self.connection, batch, self.plugins, self.settler)
        for client, messages in outbox.items():
            for event, data in messages:
                if client in self.connected:
                    self.connected[client].record(event, None if data is None else json.loads(data))

    def wait(self, seconds):
        until = self.now + seconds
        while (due := self.hub.next_deadline()) is not None and due <= until:
            self.now = max(self.now, due)
            self.hub.advance(self.now)
            self.flush()
        self.now = until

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

    def room(self, code):
        return self.hub.rooms.tables[code].room

    def play_out(self, code, players, until=None):
        """Have the game's bot move for the players, through their own connections."""
        room = self.room(code)
        while room.record.phase == "playing" and not (until and until()):
            seat = room.progress.acting[0]
            mover = next((p for p in players if p.account == room.record.seats[seat].account), None)
            if mover is None or room.record.seats[seat].holder == "bot":
                self.wait(1)
            else:
                mover.ok(*argument_of(room.game.bot(room.state, seat, self.random)))

    def rows(self, table):
        return self.connection.execute(select(schema.metadata.tables[table])).all()


class Player(Inbox):
    def __init__(self, world, account, name):
        self.world, self.account, self.name = world, account, name
        self.connect()

    def connect(self):
        self.clear()
        stored = (table.read_all(self.world.connection, self.account) for table in (profiles, ratings))
        self.client = Client(self.account, self.name, *stored)
        self.world.connected[self.client] = self
        return self

    def drop(self):
        del self.world.connected[self.client]
        self.world.hub.disconnect(self.client, self.world.now)
        self.world.flush()

    def twin(self):
        """Another connection of the same account."""
        return Player(self.world, self.account, self.name)

    def send(self, event, *arguments):
        hub = self.world.hub
        try:
            answer = hub.request(self.client, event, arguments, self.world.now)
        except Rejected as refusal:
            answer = hub.texts_for(self.client).refusal(refusal)
        self.world.flush()
        return answer and json.loads(answer)

    def ok(self, event, *arguments):
        answer = self.send(event, *arguments)
        assert answer is None or "error" not in answer, answer
        return answer

    def refused(self, event, *arguments):
        return self.send(event, *arguments)["code"]

    def profile(self, game="gatovid"):
        return self.world.plugins[game].profile(profiles.read_all(self.world.connection, self.account).get(game))


def on_turn(players):
    """The players, with the one whose turn it is first."""
    return sorted(players, key=lambda player: player.view["current_turn"] != player.name)

"""A `World`'s players on protocol 2: by socket, or by HTTP."""

import json
from functools import partial
from itertools import count

from gameserver.adapters.protocol2.connection import Connection
from gameserver.adapters.session import Session
from gameserver.game.refusals import Rejected
from gameserver.storage import profiles
from tests.support.world import Player


def merged(document, change):
    """What a client makes of a `room` event."""
    if change.get("whole"):
        return change
    view = {key: value for key, value in document["view"].items() if key not in change.get("unset", ())}
    return (
        document
        | {key: value for key, value in change.items() if key != "unset"}
        | {"view": view | change.get("view", {})}
    )


class Socket(Player):
    """It is also its connection's sink. `rooms` has each room's document, with its changes merged."""

    def connect(self, returns=False, actions=True):
        super().connect(returns)
        self.id, self.rooms, self.answers, self._acks = f"socket of {self.account}", {}, {}, count()
        self.session.protocol, self.session.wants_actions = 2, actions
        self.connection = Connection(self.session, self, self.world.seatings.announce)
        self.world.seatings.add(self.connection)
        return self

    def drop(self):
        self.world.seatings.remove(self.connection)
        self.connection.close()
        super().drop()

    def send(self, event, *arguments):
        ack = self.emit(event, *arguments)
        self.world.flush()
        return self.answers.pop(ack)

    def emit(self, event, *arguments):
        """The event reaches its room with the world's next flush. Gives its key in `answers`."""
        ack = next(self._acks)
        self.session.profiles = profiles.read_all(self.world.connection, self.account)
        try:
            self.connection.request(ack, event, arguments)
        except Rejected as refusal:
            self.answers[ack] = json.loads(self.world.adapter.word(self.session, refusal))
        return ack

    def at_once(self, *events):
        """Send each event and its argument without waiting for the one before. Gives the answers."""
        acks = [self.emit(*event) for event in events]
        self.world.flush()
        return [self.answers.pop(ack) for ack in acks]

    def create(self, game="nim", **more):
        return self.ok("create_game", {"game": game, **more})["room"]

    def tell(self, event, code, **fields):
        return self.ok(event, {"room": code, **fields})

    def refusal(self, event, code, **fields):
        return self.refused(event, {"room": code, **fields})

    def act(self, code, action=None):
        """Answer the room's prompt, by default with its first legal action."""
        document = self.rooms[code]
        return self.tell("act", code, prompt=document["prompt"], action=action or document["actions"][0])

    def http(self, event, argument):
        """One request of this account, as the routes make it."""
        stored = profiles.read_all(self.world.connection, self.account)
        session = Session(self.account, self.name, stored, peer=self, protocol=2, by_http=True)
        if event not in ("join", "create_game"):
            reached = json.loads(self.carry_out(session, "watch", [{"room": argument["room"]}]))
            if "error" in reached:
                return reached
        return json.loads(self.carry_out(session, event, [argument]))

    def deliver(self, messages):
        for name, data in messages:
            decoded = None if data is None else json.loads(data)
            if isinstance(name, int):
                self.answers[name] = decoded
                continue
            self.record(name, decoded)
            if name == "room":
                self.rooms[decoded["room"]] = merged(self.rooms.get(decoded["room"]), decoded)

    # As the sink

    def request(self, session, ack, event, arguments):
        self.world.connected[session] = self
        self.world.events_to_come.append(partial(self.carry_out, session, event, arguments, ack))

    def close_session(self, session):
        self.world.connected.pop(session, None)
        self.world.events_to_come.append(partial(self._disconnect, session))

    def _disconnect(self, session):
        self.world.adapter.disconnect(session, self.world.now)
        self.world.flush()


def sockets(world, number):
    return [Socket(world, player.account, player.name) for player in world.players(number)]


def lobby(world, number=2, game="nim", **more):
    leader, *others = players = sockets(world, number)
    code = leader.create(game, **more)
    for player in others:
        player.tell("join", code)
    return code, players


def match(world, number=2, game="nim", **more):
    code, players = lobby(world, number, game, **more)
    players[0].tell("start_game", code)
    return code, players


def public_match(world, number=2, game="nim", **more):
    """The players are in seat order."""
    players = sockets(world, number)
    for player in players:
        player.ok("search_game", {"game": game, **more})
    if not players[0].rooms:
        world.wait(world.timing.search)
    [code] = players[0].rooms
    return code, sorted(players, key=lambda player: player.rooms[code]["you"])


def play_out(code, players):
    while movers := [player for player in players if player.rooms[code]["prompt"]]:
        movers[0].act(code)

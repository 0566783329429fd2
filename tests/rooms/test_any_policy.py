"""Whatever the policy, the clock and the comings and goings, nothing fails and the journal tells the same match."""

from random import Random

import msgspec
import pytest

from gameserver.rooms.snapshots import take_snapshot
from tests.support.puppet import Clocked, Open, Puppet, private_match, public_match, the_replay
from tests.support.world import World

CHOICES = {
    "pausable": [True, False],
    "return_seconds": [None, 0, 5, 100],
    "max_timeouts": [None, 1, 3],
    "bots": [True, False],
    "fewest_to_continue": [None, 0, 2],
    "clock_runs_when_away": [True, False],
    "abandon_seconds": [None, 20, 3600],
    "secret_turns": [True, False],
    "teams": [None, 2],
}


class Rules:
    """It keeps the contract, whatever the moves say."""

    def to_act(self, state):
        gone = {seat: what == "leave" for what, seat, _ in state.calls if what in ("join", "leave")}
        seated = [seat for seat in range(len(state.teams)) if not gone.get(seat)]
        return [seat for seat in state.acting if seat in seated] or seated[:1] or [0][: self.name != "open_clock"]

    def result(self, state):
        return None if state.result is None else list(range(1, len(state.teams) + 1))


class Plain(Rules, Puppet):
    name = "plain"


class OwnClock(Rules, Clocked):
    name = "own_clock"


class OpenClock(Rules, Open, Clocked):
    name = "open_clock"


GAMES = Plain, OwnClock, OpenClock


def a_move(random, now):
    fields = {
        "acting": random.sample(range(5), random.randint(0, 3)),
        "deadlines": {str(seat): now + random.uniform(-5, 90) for seat in random.sample(range(5), 3)},
        "alarms": sorted(now + random.uniform(-5, 90) for _ in range(2)),
        "hearers": {"0": [1]},
        "emit": [1],
        "tell": [0, 1],
    }
    move = dict(random.sample(sorted(fields.items()), 3))
    return move | random.choices([{}, {"result": []}, {"cancel": True}], [40, 2, 1])[0]


@pytest.mark.parametrize("seed", range(15))
def test_a_random_match(seed):
    random, world = Random(seed), World(*GAMES, seed=seed)
    policy = {field: random.choice(values) for field, values in CHOICES.items()}
    start = random.choice([private_match, public_match])
    code, players = start(world, random.choice(GAMES).name, 3, **policy)
    players += world.players(2)
    for _ in range(80):
        if code not in world.codes():
            break
        room, player = world.room(code), random.choice(players)
        step = random.choices(["move", "aside", "chat", "pause_game", "leave", "join", "drop", "wait", "late", "kill"],
                              [8, 4, 2, 1, 0.5, 8, 1, 4, 1, 1])[0]  # fmt: skip
        if step in ("move", "aside"):
            player.send(step, a_move(random, room.record.clock.time(world.now)))
        elif step == "drop":
            player.drop()
            player.connect(returns=random.random() < 0.5)
        elif step == "wait":
            world.wait(random.choice([1, 10, 70]))
        elif step == "late":
            world.clock.now += 1.5
        elif step == "kill":
            world.restart(*GAMES, after=random.choice([1, 600]))
            for each in players:
                each.connect()
        else:
            player.send(step, *{"chat": ["hi"], "pause_game": [random.random() < 0.3], "join": [code]}.get(step, []))
        if world.hub.is_awake(code):
            hosted = world.hub.find(code)
            assert stored(hosted._rebuild()) == stored(hosted.room)
            times = [now for *_, now in hosted.room.match.engine.state.calls]
            assert times == sorted(times) or not hosted.plugin.has_own_clock
    if results := world.rows("results"):
        assert [each["place"] for each in the_replay(world)["players"]] == [row.place for row in results]


def stored(room):
    """How many old lines a room keeps beyond those that it must depends on when it was loaded."""
    snapshot = msgspec.msgpack.decode(take_snapshot(room))
    del snapshot[1]["chat"][:-20]
    return snapshot

"""Whatever happens to a world, its room and the links: once they are quiet, a client has what it may see.

The Python client plays against the real hub. The JavaScript client is then given what that one got through its link.
It must send the same, so that the server would have done the same, and must end up with the same worlds.
"""

import json
import re
import subprocess
from functools import cache
from random import Random

import pytest

from gameserver.client import Link, Netcode, Replica
from tests.netcode.restless import Foggy, Late, Restless, may_see
from tests.support.live import ROOT, need_program
from tests.support.protocol2 import Socket
from tests.support.world import Player, World

SEEDS = range(20)
HAPPENINGS = 30


class Viewer:
    """A client's netcode behind a link, and a log of all that passes between the two."""

    def __init__(self, world, name, *, watches):
        super().__init__(world, world.player(name).account, name)
        self.watches, self.is_in, self.log, self.arrived = watches, False, [], []
        self.link = Link(Wire(self), lambda: world.now)
        self.net = Netcode(Tap(self), lambda: world.now)

    def record(self, event, data=None):
        if event in ("snapshot", "pong"):
            self.arrived.append((event, data))
        elif event == "game_update" and "tick_seconds" in data:
            self.begin(data["seat"])
        elif event == "room" and data.get("whole") and not data["gone"]:
            self.begin(data["you"])
        elif event == "game_cancelled" or (event == "room" and data.get("gone")):
            self.is_in = False

    def begin(self, seat):
        self.is_in = True
        self.arrived.clear()
        self.link.forget()
        self.net.begin(seat, Restless.tick_seconds)
        self.log.append(["begin", seat, Restless.tick_seconds])


class Viewer1(Viewer, Player):
    def ask(self, event, code, **fields):
        return self.send(event, code if event in ("join", "watch") else fields)


class Viewer2(Viewer, Socket):
    def ask(self, event, code, **fields):
        return self.send(event, {"room": code, **fields})


class Wire:
    def __init__(self, viewer):
        self.viewer = viewer

    def send(self, event, data):
        if self.viewer.is_in:
            self.viewer.send(event, data)

    def poll(self):
        arrived, self.viewer.arrived = self.viewer.arrived, []
        return arrived


class Tap(Wire):
    def send(self, event, data):
        self.viewer.log[-1][-1].append([event, data])
        return self.viewer.link.send(event, data)

    def poll(self):
        arrived = self.viewer.link.poll()
        self.viewer.log.append(["update", self.viewer.world.now, arrived, []])
        return arrived


class Story:
    def __init__(self, seed):
        self.random, self.game = Random(seed), (Restless, Foggy)[seed % 2] if seed < 16 else Late
        world = self.world = World(self.game, seed=seed)
        self.players = [kind(world, f"p{number}", watches=False) for number, kind in enumerate([Viewer2, Viewer1] * 2)]
        self.viewers = [*self.players, Viewer1(world, "s1", watches=True), Viewer2(world, "s2", watches=True)]
        self.leader, self.guests = self.players[0], self.viewers[1:]
        self.code = self.leader.create("restless")
        self.checked = 0
        for viewer in self.guests:
            self.come(viewer)
        self.leader.tell("start_game", self.code)

    def tell(self):
        happenings = [self.pause] * 3 + [self.come, self.leave, self.drop] * 2 + [self.crash, self.settle, self.settle]
        self.spoil_links()
        for number in range(HAPPENINGS):
            # The third fault would cancel the room.
            scripted = {7: self.fail, 15: self.fail, 20: self.end, 21: self.settle, 22: self.rematch}.get(number)
            scripted() if scripted else self.random.choice(happenings)()
            self.wait(self.random.choice([0, 0, 1, 3, 8]))
        self.end()
        self.settle()

    def wait(self, ticks):
        for _ in range(ticks):
            self.world.wait(Restless.tick_seconds)
            for viewer in self.viewers:
                viewer.net.update()

    def spoil_links(self):
        for viewer in self.viewers:
            link, choose = viewer.link, self.random.choice
            link.loss, link.delay, link.jitter = choose([0, 30, 60, 100]), choose([0, 150, 700]), choose([0, 200])
            link.reorder, link.duplicate = choose([0, 50]), choose([0, 30])

    def settle(self):
        for viewer in self.viewers:
            viewer.link.loss = viewer.link.delay = viewer.link.jitter = viewer.link.reorder = 0
        self.wait(35)
        room = self.world.room(self.code)
        for viewer in filter(lambda viewer: viewer.is_in, self.viewers):
            rounded, confirmed = isinstance(viewer, Viewer2), viewer.net.replica.confirmed
            game, engine = room.plugin.game, room.match.engine
            history, expected = engine.history, may_see(game, engine.state, viewer.net.seat, rounded=rounded)
            if self.game is Late and viewer.net.seat is None and room.record.phase == "playing":
                # The latest tick that is old enough. Those before a crash are forgotten.
                tick = max((each for each in game.past if each <= engine.counters.tick - 3), default=None)
                then = may_see(game, game.load(game.past[tick], None), None, rounded=rounded) if tick else {}
                history = engine.delayed_history(again=False)
                expected = then | {"delay": {"kind": "delay", "seconds": 0.3, "tick": tick}}
            if not rounded:
                # In protocol 1, a field that an entity has lost since it last came stays as null, and no other.
                versions = history._world.versions
                expected = {key: dict.fromkeys(versions[key].padded) | each for key, each in expected.items()}
            assert json.dumps(confirmed, sort_keys=True) == json.dumps(expected, sort_keys=True), viewer.name
            viewer.log.append(["has", expected])
            self.checked += 1
        self.spoil_links()

    def pause(self):
        paused_by = self.world.room(self.code).record.paused_by
        self.leader.ask("pause_game", self.code, paused=paused_by is None)

    def come(self, viewer=None):
        viewer = viewer or self.random.choice(self.guests)
        viewer.ask("watch" if viewer.watches else "join", self.code)

    def leave(self):
        viewer = self.random.choice(self.guests)
        viewer.ask("leave", self.code)
        viewer.is_in = False

    def drop(self):
        viewer = self.random.choice(self.guests)
        viewer.drop()
        viewer.connect().is_in = False

    def crash(self):
        """Until all players are back, the clock stands still."""
        self.world.restart(self.game)
        for viewer in self.viewers:
            viewer.connect().is_in = False
            if viewer is self.leader or self.random.random() < 0.8:
                self.come(viewer)

    def fail(self):
        self.world.state(self.code).fails = True

    def end(self):
        for viewer in self.players:
            self.come(viewer)
        self.leader.ask("pause_game", self.code, paused=False)
        self.wait(2)
        self.world.state(self.code).is_over = True
        self.wait(2)

    def rematch(self):
        for viewer in self.players[::2]:
            viewer.ask("rematch", self.code)
        for viewer in self.viewers:
            # Protocol 1 has no rematch, and lets its sockets go without a word.
            viewer.is_in &= isinstance(viewer, Viewer2) or viewer.session.channel is not None


@cache
def told(seed):
    story = Story(seed)
    story.tell()
    return story


@pytest.mark.parametrize("seed", SEEDS)
def test_the_python_client_ends_up_with_what_it_may_see(seed, caplog):
    story = told(seed)
    assert story.checked >= 6
    assert all("as the test asked" in str(record.exc_info[1]) for record in caplog.records if record.exc_info)


def test_the_reader_in_the_manual_gets_the_same_worlds(tmp_path, caplog):
    need_program("node")
    [reader] = re.findall(r"```js\n(.*?)```", (ROOT / "docs/snapshots.md").read_text(), re.DOTALL)
    snapshots, worlds, replica = [], [], Replica()
    for kind, *details in (entry for seed in SEEDS[:6] for entry in told(seed).leader.log):
        if kind == "begin":
            replica = Replica()
        for event, data in details[1] if kind == "update" else ():
            if event == "snapshot" and replica.apply(data):
                snapshots.append(data)
                worlds.append(replica.confirmed)
    program = f"{reader}console.log(JSON.stringify(JSON.parse({json.dumps(json.dumps(snapshots))}).map(read)));"
    (tmp_path / "reader.mjs").write_text(program)
    printed = subprocess.run(["node", tmp_path / "reader.mjs"], stdout=subprocess.PIPE, check=True).stdout
    assert len(worlds) > 50
    assert [each["entities"] for each in json.loads(printed)] == worlds


def test_the_javascript_client_does_the_same(caplog):
    need_program("node")
    logs = [viewer.log for seed in SEEDS for viewer in told(seed).viewers]
    command = ["node", ROOT / "tests/js/settle.js"]
    done = subprocess.run(command, input=json.dumps(logs), capture_output=True, text=True, check=False)
    assert (done.stderr, int(done.stdout or 0)) == ("", sum(told(seed).checked for seed in SEEDS))

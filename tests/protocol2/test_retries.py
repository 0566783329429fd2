"""The link is cut, or the server is killed, at each point between a move and its acknowledgement."""

from contextlib import suppress
from itertools import count

import pytest

from tests.support.notebook import LAST, TIMED_OUT, Notebook, move_in
from tests.support.protocol2 import Socket, match
from tests.support.world import World

MARK = 1
POINTS = ["sent", "carried out", "committed", "room", "game_event", "answered"]


class Interruption(Exception):
    pass


class Path:
    """Numbers the points that a move passes, and lets the fault happen at one of them."""

    def __init__(self, fault, fault_at):
        self.fault, self.passed, self._fault_at = fault, [], fault_at

    @property
    def is_broken(self):
        return len(self.passed) > self._fault_at

    def reach(self, point):
        if not self.is_broken:
            self.passed.append(point)
            if self.is_broken and (self.fault == "kill" or point == "sent"):
                raise Interruption


class FaultyWorld(World):
    path = None

    def write(self, batch, delivery):
        is_on_path = self.path is not None and delivery.messages and "committed" not in self.path.passed
        if is_on_path:
            self.path.reach("carried out")
        super().write(batch, delivery)
        if is_on_path:
            self.path.reach("committed")


class Mover(Socket):
    def deliver(self, messages):
        path = self.world.path
        for message in messages:
            if path is None or not path.is_broken:
                super().deliver([message])
            if path is not None:
                path.reach("answered" if isinstance(message[0], int) else message[0])


def nothing(world, code, ben):
    pass


def the_other_moves_past_a_snapshot(world, code, ben):
    for _ in range(33):
        ben.act(code, {"event": "write", "mark": 0})


def the_turn_times_out(world, code, ben):
    world.wait(Notebook.turn_seconds + world.timing.visit)


def the_room_sleeps(world, code, ben):
    ben.drop()
    world.wait(120)
    assert not world.hub.is_awake(code)


def interrupted_move(world, path, kind, mark):
    """Gives the move, the mover on their old connection, and the other player."""
    code, (first, ben) = match(world, 2, "notebook")
    ana = Mover(world, first.account, first.name)
    ana.tell("join", code)
    first.drop()
    move = move_in(ana.rooms[code], kind, mark)
    world.path = path
    with suppress(Interruption):
        path.reach("sent")
        ana.emit("act", move)
        world.flush()
    world.path = None
    if path.fault == "kill":
        world.restart(Notebook)
        ben.connect().tell("join", code)
    elif path.fault == "cut":
        ana.drop()
    return move, ana, ben


@pytest.mark.parametrize("kind", ["prompt", "id"])
@pytest.mark.parametrize(
    ("fault", "mark", "meanwhile"),
    [
        *[(fault, mark, nothing) for fault in ("cut", "unnoticed cut", "kill") for mark in (MARK, LAST)],
        *[
            (fault, MARK, meanwhile)
            for fault in ("cut", "kill")
            for meanwhile in (the_other_moves_past_a_snapshot, the_turn_times_out, the_room_sleeps)
        ],
    ],
)
def test_a_move_that_is_sent_again_is_played_once_or_refused_as_stale(kind, fault, mark, meanwhile):
    world = FaultyWorld(Notebook)
    for fault_at in count():
        path = Path(fault, fault_at)
        move, old, ben = interrupted_move(world, path, kind, mark)
        if not path.is_broken:
            assert path.passed == POINTS
            return
        code, point = move["room"], path.passed[-1]
        was_stored = point != "sent" and (fault, point) != ("kill", "carried out")
        assert world.state(code).marks == [mark] * was_stored, point
        meanwhile(world, code, ben)

        ana = Socket(world, old.account, old.name)
        ana.tell("join", code)
        answer = ana.send("act", move)
        if fault == "unnoticed cut":
            # The first copy may still be on its way.
            assert old.send("act", move) == {}, point
        marks = ana.rooms[code]["view"]["marks"]
        is_late = kind == "prompt" and TIMED_OUT in marks and not was_stored
        assert (answer.get("code"), marks.count(mark)) == (("stale_prompt", 0) if is_late else (None, 1)), point
        assert (TIMED_OUT in marks) == (meanwhile is the_turn_times_out)
        assert ana.profile("notebook").paid == (mark == LAST)
        world.hub.close_room(code, world.now)

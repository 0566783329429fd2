"""The short way of an input accepts nothing that the long way would refuse, and reads the same."""

from types import SimpleNamespace

import msgspec
import pytest

from games.skirmish import Skirmish
from gameserver import RealtimeGame
from gameserver.adapters.streams import take_input
from gameserver.adapters.usual_events import read_usual
from gameserver.runtime.limits import Rate
from gameserver.transports.packets import read_event
from tests.support.world import World


@pytest.fixture(scope="module")
def session():
    return World(Skirmish).match(2, "skirmish")[1][1].session


@pytest.mark.parametrize(
    "argument",
    [b'{"seq":1}', b'{"dx":1,"dy":-0.5,"fire":{"x":3,"y":4.5},"seq":7,"seen":12.25}', b' {"seq":2,"seen":null} '],
)
def test_a_usual_input_is_read_as_on_the_long_way(session, argument):
    packet, taken = b'42["input",%b]' % argument, []
    hub = SimpleNamespace(submit_input=lambda _, seat, sent, source, now: taken.append((seat, *source[:2], sent)))
    take_input(hub, session, session.channel.hosted, read_event(packet, packet[2:])[1], 0)
    seat, numbered, sent = read_usual(session, packet)
    assert repr([(seat, numbered.seq, numbered.seen, sent)]) == repr(taken)


@pytest.mark.parametrize(
    "rest",
    [
        *(b"{}]", b"1]", b'{"seq":1}', b'{"seq":1}}', b'{"seq":1},2]', b'{"seq":-1}]', b'{"seq":1.5}]'),
        *(b'{"seq":1,"seen":-1}]', b'{"seq":1,"dx":2}]', b'{"seq":1,"dx":"1"}]', b'{"seq":1,"dx":NaN}]'),
        *(b'{"seq":1,"more":1e999}]', b'{"seq":1,"\xff":0}]', b'{"seq":1,"fire":{"x":0,"y":0,"z":"\xff"}}]'),
        *(b'{"seq":1,"event":"ping"}]', b'{"seq":1%b}]' % (b" " * 1024)),
    ],
)
def test_any_other_input_takes_the_long_way(session, rest):
    assert read_usual(session, b'42["input",' + rest) is None


def test_a_usual_confirmation_is_a_bare_tick(session):
    arguments = b"12", b"1.5", b"true", b'{"tick":1,"revision":1}', b"1,2"
    assert [read_usual(session, b'42["confirm",%b]' % each) for each in arguments] == [12, None, None, None, None]


def test_no_code_of_the_game_runs_on_the_short_way_and_a_spectator_has_none():
    class Aim(msgspec.Struct):
        def __post_init__(self):
            pass

    class Aimed(msgspec.Struct):
        aim: Aim | None = None

    class Checking(Skirmish):
        name = "checking"

        def validate(self, state, seat, sent):
            pass

    class Aiming(Skirmish, RealtimeGame[dict, Aimed]):
        name = "aiming"

    world = World(Skirmish, Checking, Aiming)
    sessions = [world.lobby(1, game)[1][0].session for game in ("checking", "aiming")]
    watcher = world.player("Eve")
    watcher.ok("watch", world.match(2, "skirmish")[0])
    assert [read_usual(each, b'42["input",{"seq":1}]') for each in (*sessions, watcher.session)] == [None] * 3


@pytest.mark.parametrize("protocol", [1, 2])
@pytest.mark.parametrize("paused", [False, True])
async def test_an_input_counts_once_against_the_rate_limit_whether_it_is_taken_or_refused(site, protocol, paused):
    ben = await site.player("Ben")
    if protocol == 1:
        ana = await site.player("Ana")
        await site.match("skirmish", ana, ben)
    else:
        ana = await site.socket("Ana")
        await ana.match("skirmish", ben)
    await ana.take("snapshot")
    if paused:
        await ben.ok("pause_game", True)
    site.server.core.limits.events = Rate(10, 1, clock=lambda: 0)
    for seq in range(9):
        await ana.sio.emit("input", {"seq": seq})
    await ana.ok("ping", 1)
    assert await ana.refused("ping", 2) == "rate_limited"

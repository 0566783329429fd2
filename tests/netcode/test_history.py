import json

from hypothesis import given
from hypothesis import strategies as st

from gameserver.client import Replica
from gameserver.netcode.history import History
from gameserver.netcode.stream import Stream
from tests.support.race import Race
from tests.support.world import World

IDS = st.sampled_from("abcd")
WORLDS = st.dictionaries(
    IDS, st.fixed_dictionaries({"x": st.integers(0, 2), "y": st.lists(st.integers(0, 1), max_size=1)})
)


@given(st.lists(st.tuples(WORLDS, st.none() | st.frozensets(IDS), st.booleans(), st.booleans()), max_size=20))
def test_whatever_is_lost_a_client_has_exactly_what_it_may_see(ticks):
    history, stream, replica = History(4), Stream(), Replica()
    for tick, (world, sight, arrives, confirms) in enumerate(ticks):
        history.record(tick, world)
        snapshot = json.loads(history.snapshot(stream, sight, 0, tick))
        history.trim([stream])
        allowed = {key: entity for key, entity in world.items() if sight is None or key in sight}
        assert {key for key, fields in snapshot["entities"].items() if fields} <= allowed.keys()
        if arrives:
            assert replica.apply(snapshot) and replica.confirmed == allowed
            if confirms:
                stream.confirm(tick, tick)


def test_a_delta_has_the_changed_fields_alone_and_is_encoded_once_for_all_on_its_baseline():
    history, streams = History(4), [Stream() for _ in range(9)]
    history.record(1, {1: {"x": 1, "y": 1}, 2: {"x": 2}, 3: {"x": 3}})
    for stream in streams:
        history.snapshot(stream, None, 0, 0)
        stream.confirm(1, 0)
    history.record(2, {1: {"x": 5, "y": 1}, 3: {"x": 3}})
    [*_, last] = [history.snapshot(stream, None, seq, 0) for seq, stream in enumerate(streams)]
    assert json.loads(last) == {"tick": 2, "base": 1, "seq": 8, "entities": {"1": {"x": 5}, "2": None}}
    assert len(history._encoded) == 1


def test_ticks_are_kept_for_the_slowest_client_and_no_longer():
    history, quick, slow = History(40), Stream(), Stream()
    for tick in range(10):
        history.record(tick, {1: {"x": tick}})
        bases = [json.loads(history.snapshot(stream, None, 0, 0))["base"] for stream in (quick, slow)]
        history.trim([quick, slow])
        quick.confirm(tick, 0)
        slow.confirm(tick - 5, 0)
    assert (bases, list(history._frames)) == ([8, 3], list(range(3, 10)))


def test_a_client_that_falls_behind_gets_the_newest_state_once_a_second_until_it_confirms():
    world = World(Race)
    _, [ana] = world.match(1, "race")
    world.wait(0.051)
    ana.ok("confirm", 1)
    world.wait(5)
    assert [(each["tick"], each["base"]) for each in ana.seen("snapshot")[20:]] == [
        (21, 1),
        (41, 1),
        (61, None),
        (81, None),
        (101, None),
    ]
    ana.ok("confirm", 101)
    world.wait(0.1)
    assert [(each["tick"], each["base"]) for each in ana.seen("snapshot")[-2:]] == [(102, 101), (103, 101)]


def test_rewind_finds_an_entity_between_two_ticks():
    history = History(4)
    history.record(1, {1: {"x": 0}})
    history.record(3, {1: {"x": 8}, 2: {"x": 1}})
    assert [history.entity_at(*place) for place in [(1.5, "1"), (0, "1"), (9, "1"), (1, "2")]] == [
        {"x": 2},
        {"x": 0},
        {"x": 8},
        None,
    ]


def test_no_id_is_given_again_after_a_crash():
    given = []
    spawner = type("Spawner", (Race,), {"step": lambda self, state, inputs, ctx: given.append(ctx.new_id())})
    world = World(spawner)
    code, [ana] = world.match(1, "race")
    for _ in range(3):
        world.wait(1)
        world.restart(spawner)
        ana.connect().ok("join", code)
    assert len(set(given)) == len(given) > 50

"""Changes that are easy to miss reach a client, in both layouts, and so does the last snapshot."""

import json
from random import Random
from typing import Any

import msgspec
import pytest

from games.skirmish import Skirmish
from gameserver.client import Replica
from gameserver.game.faults import PluginError
from gameserver.netcode.given import Given
from gameserver.netcode.history import MAX_KNOWN_SHAPES, History
from gameserver.netcode.stream import Stream
from gameserver.testing import Table
from tests.support.race import Race
from tests.support.world import World

both_layouts = pytest.mark.parametrize("compact", [False, True], ids=["plain", "compact"])


class Frozen(msgspec.Struct, frozen=True):
    value: Any


class Client:
    def __init__(self, compact):
        self.history, self.stream, self.replica, self.tick = History(8), Stream(compact), Replica(), 0

    def show(self, entities, *, confirms=True):
        """Gives the client's world as JSON, which tells 0 from false."""
        self.tick += 1
        self.history.record(self.tick, entities)
        self.snapshot = json.loads(self.history.snapshot(self.stream, None, 0, 0))
        assert self.replica.apply(self.snapshot)
        if confirms:
            self.stream.confirm(self.tick, 0)
        return json.dumps(self.replica.confirmed)


@both_layouts
def test_an_entity_that_comes_back_without_a_field_has_lost_it(compact):
    client = Client(compact)
    client.show({1: {"x": 1, "shield": 5}})
    client.show({}, confirms=False)
    assert client.show({1: {"x": 1}}) == '{"1": {"x": 1}}'


@both_layouts
@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: [{"deep": value}]], ids=["bare", "nested"])
@pytest.mark.parametrize("make", [Frozen, lambda value: {"value": value}], ids=["frozen", "dict"])
def test_values_that_are_equal_only_in_python_are_sent(compact, wrap, make):
    client = Client(compact)
    for value in map(wrap, [0, False, 0.0, 1, True, 1.0, 1]):
        assert client.show({1: make(value)}) == json.dumps({"1": {"value": value}})


@both_layouts
def test_a_list_in_a_frozen_struct_may_change(compact):
    client, entity = Client(compact), Frozen(([],))
    client.show({1: entity})
    entity.value[0].append(1)
    assert client.show({1: entity}) == '{"1": {"value": [[1]]}}'


@both_layouts
def test_an_id_may_turn_from_an_integer_into_a_text_but_not_be_both(compact):
    client, entity = Client(compact), Frozen(1)
    client.show({1: entity})
    assert client.show({"1": entity}) == '{"1": {"value": 1}}'
    with pytest.raises(PluginError, match="same id twice"):
        client.show({"1": entity, 1: entity})
    assert client.show({2: entity}) == '{"2": {"value": 1}}'


@pytest.mark.parametrize("seed", range(3))
def test_in_a_large_frozen_world_only_what_is_new_is_looked_at_in_whatever_order_it_comes(seed):
    random, given, pairs = Random(seed), Given(), [(key, Frozen(key)) for key in range(600)]
    entities = {}
    for tick in range(60):
        for number in range(random.choice([0, 1, 3, 40])):
            place = random.choice([0, len(pairs) - 1, random.randrange(len(pairs))])
            key, entity = pairs.pop(place)
            fate = random.choice([(key, Frozen(key)), (f"{tick},{number}", entity), (key, entity)])
            pairs.insert(random.choice([place, random.randrange(len(pairs)), len(pairs)]), fate)
        before, entities = entities, dict(pairs)
        fresh, gone = given.update(entities)
        new = {key for key, entity in pairs if before.get(key) is not entity}
        assert new <= fresh.keys() and len(fresh) <= len(new) + 12
        assert sorted(map(str, gone)) == sorted(map(str, before.keys() - entities.keys()))


def test_field_names_travel_until_they_are_confirmed_and_never_again():
    client = Client(compact=True)
    client.show({})
    for confirms in False, True:
        client.show({1: Frozen(1)}, confirms=confirms)
        assert client.snapshot[4] == {"shapes": {"0": ["value"]}, "new": [[1, 0, 1]]}
    client.show({1: Frozen(3), 2: Frozen(1)})
    assert client.snapshot == [4, 1, 0, "CCE", {"new": [[2, 0, 1]]}]


def test_a_client_is_told_of_a_limited_number_of_shapes():
    client, ages = Client(compact=True), []
    for number in range(MAX_KNOWN_SHAPES + 3):
        assert client.show({1: {str(number): 0}}) == f'{{"1": {{"{number}": 0}}}}'
        ages.append(client.snapshot[1])
    assert ages == [0, *[1] * MAX_KNOWN_SHAPES, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_the_last_kill_is_shown_over_a_link_that_loses_half(seed):
    table = Table(Skirmish, 1, bots=3, options={"kills": 1}, seed=seed)
    table.net(0).simulate(loss=50, seed=seed)
    while table.result is None:
        table.advance(0.5)
    table.advance(3)
    assert table.net(0).replica.confirmed == json.loads(msgspec.json.encode(Skirmish().entities(table.state)))


def test_a_player_who_leaves_in_a_pause_is_gone_from_the_others_worlds():
    table = Table(Race, 3)
    table.advance(0.2)
    table.send(0, "pause_game", True)
    table.send(1, "leave")
    table.advance(0.3)
    replica = table.net(0).replica
    assert (replica.confirmed.keys(), replica.tick, replica.revision) == ({"0", "2"}, 4, 1)


def test_the_last_snapshot_is_repeated_until_it_is_confirmed_and_less_often_after_five_seconds():
    world = World(Race)
    _, [ana, ben] = world.match(2, "race")
    world.wait(0.06)
    ana.ok("pause_game", True)
    world.wait(0.5)
    ana.ok("confirm", 1)
    world.wait(10)
    assert [len(each.seen("snapshot")) for each in (ana, ben)] == [1 + 2, 1 + 25 + 2]

"""Version 2 of hold'em takes over the tables and the profiles of version 1."""

import json

import pytest
from gameserver_holdem import Holdem, Profile

from tests.examples.holdem_versions import LOW_VERSIONS, NO_HOOKS, VERSION_1, import_version
from tests.support.world import World

TABLE_KEYS = "seats", "board", "pot", "cards", "to_call", "raise_to", "last_hand", "current_turn"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return import_version(tmp_path_factory.mktemp("holdem"), "holdem_1", VERSION_1)


def slow(game):
    """A room sleeps only if no timer is due within a minute, so a sleeping hand needs longer turns."""
    return type("Slow", (game,), {"turn_seconds": 200})


def stored_profiles(world):
    return {row.account: json.loads(row.data) for row in world.rows("profiles")}


def second_hand_on_the_flop(world):
    """Cy has won 15 and gone home. Ana and Ben have 30 each in the pot, and Ana has bet 25 more."""
    code, (ana, ben, cy) = world.match(3, "holdem")
    world.wait(3)
    ana.ok("call")
    ben.ok("fold")
    cy.ok("raise", 20)
    ana.ok("fold")
    cy.ok("leave")
    world.wait(3)
    ben.ok("raise", 30)
    ana.ok("call")
    ana.ok("raise", 25)
    assert stored_profiles(world) == {
        player.account: {"coins": coins, "card_back": "red"} for player, coins in ((ana, 800), (ben, 800), (cy, 1015))
    }
    return code, (ana, ben, cy)


def assert_all_goes_on(world, code, ana, ben, cy):
    for player in (ana, ben):
        before = player.view
        player.connect().ok("join", code)
        assert [player.view[key] for key in TABLE_KEYS] == [before[key] for key in TABLE_KEYS]
        assert player.view["button"] == before["dealer_seat"] == 1
        assert player.profile("holdem") == Profile(800, best_balance=1000)
    assert cy.profile("holdem") == Profile(1015, best_balance=1015)

    ben.ok("fold")
    hand_number = ana.view["hand_number"]
    world.wait(3)
    assert (ana.view["hand_number"], ana.view["button"]) == (hand_number + 1, 0)
    cy.connect().ok("join", code)
    for player in (cy, ben, ana):
        player.ok("leave")
    assert stored_profiles(world) == {
        player.account: {"$profile_version": 2, "gold": gold, "best_balance": best}
        for player, gold, best in ((ana, 1030, 1030), (ben, 955, 1000), (cy, 1015, 1015))
    }
    assert world.codes() == []


def stop_cleanly(world):
    world.hub.save_all(world.now)
    world.flush()


def test_after_a_kill_the_journal_is_replayed_on_the_migrated_snapshot(first):
    world = World(first)
    code, players = second_hand_on_the_flop(world)
    world.restart(Holdem)
    # The last snapshot is from when Cy was paid, so version 2 has dealt and counted the second hand.
    assert world.state(code).hand_number == 1
    assert_all_goes_on(world, code, *players)


def test_after_a_clean_stop_the_running_hand_is_migrated_once(first):
    world = World(first)
    code, players = second_hand_on_the_flop(world)
    stop_cleanly(world)
    world.restart(Holdem)
    assert world.state(code).hand_number == 1
    world.restart(Holdem)
    assert_all_goes_on(world, code, *players)


def test_a_sleeping_hand_is_migrated_when_it_wakes(first):
    world = World(slow(first))
    code, players = second_hand_on_the_flop(world)
    for player in players:
        player.drop()
    world.wait(world.timing.sleep)
    world.restart(slow(Holdem))
    assert not world.hub.holds(code)
    assert_all_goes_on(world, code, *players)


def test_a_table_that_nobody_comes_back_to_pays_into_migrated_profiles(first):
    world = World(first)
    _, (ana, ben, _) = second_hand_on_the_flop(world)
    world.restart(Holdem)
    world.wait(600)
    assert world.codes() == []
    assert ana.profile("holdem").gold + ben.profile("holdem").gold == 1985


@pytest.mark.parametrize("clean", [False, True], ids=["killed", "stopped"])
@pytest.mark.parametrize(
    ("name", "mistake", "cause"),
    [
        ("no_hooks", NO_HOOKS, "it was stored by version 1 of holdem, not 2"),
        ("low_versions", LOW_VERSIONS, "hand_number"),
    ],
    ids=["no hooks", "low versions"],
)
def test_a_careless_upgrade_loses_nothing_and_all_comes_back_when_it_is_mended(
    first, tmp_path, caplog, clean, name, mistake, cause
):
    world = World(first)
    code, (ana, ben, cy) = second_hand_on_the_flop(world)
    balances = stored_profiles(world)
    if clean:
        stop_cleanly(world)
    world.restart(import_version(tmp_path, f"holdem_{name}_{clean}", mistake))
    assert cause in caplog.text
    assert ana.twin().refused("join", code) == "room_set_aside"
    world.wait(600)
    assert stored_profiles(world) == balances

    # Playing under the careless version writes Cy's profile, and keeps the fields that it does not know.
    cy.connect().ok("create_game", {"game": "holdem"})
    cy.ok("leave")
    assert stored_profiles(world)[cy.account].items() >= balances[cy.account].items()

    world.restart(Holdem)
    assert_all_goes_on(world, code, ana, ben, cy)

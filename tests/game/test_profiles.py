"""Profiles whose type or version changes: nothing is lost, and one that cannot be used stops only its owner."""

import json

import msgspec
import pytest
from msgspec import Struct, field

from gameserver import Rejected
from gameserver.game import profiles as codec
from gameserver.game.faults import Interrupted, LimitError
from gameserver.game.plugin import Plugin
from gameserver.storage import profiles
from gameserver.storage.profiles import apply_change
from tests.support.nim import Nim
from tests.support.world import World


class Coins(Struct):
    coins: int = 0
    title: str = ""


class Gold(Struct, forbid_unknown_fields=True):
    gold: int = 0
    level: int = 1


class First(Nim):
    profile_type = Coins

    def settle(self, profile, outcome):
        profile.coins += 10

    def player_info(self, profile, *, own, is_ai):
        return {"purse": profile.coins}


class Second(Nim):
    profile_type = Gold
    profile_version = 2

    def migrate_profile(self, stored, version):
        assert version == 1
        return Gold(gold=stored["coins"])

    def settle(self, profile, outcome):
        profile.gold += 10

    def player_info(self, profile, *, own, is_ai):
        return {"purse": profile.gold}

    def apply(self, state, seat, action, ctx):
        ctx.emit("purses", [profile.gold for profile in ctx.profiles])
        super().apply(state, seat, action, ctx)


def plugin_with(base=Nim, **members):
    return Plugin(type("Changed", (base,), members))


def changed(plugin, stored, change=lambda profile: None):
    before = stored if stored is None or isinstance(stored, bytes) else json.dumps(stored).encode()
    return json.loads(apply_change(plugin, before, change))


def assert_refused(plugin, stored, cause):
    for use in plugin.profiles.check, plugin.profiles.read, lambda it: apply_change(plugin, it, pytest.fail):
        with pytest.raises(Rejected, match=cause) as refusal:
            use(stored)
        assert refusal.value.code == "bad_profile"
    with pytest.raises(Rejected):
        plugin.profiles.write(plugin.profile(None), stored)


# Versions


def test_version_1_is_stored_as_release_1_stored_it():
    assert apply_change(Plugin(First), None, lambda profile: None) == b'{"coins":0,"title":""}'


def test_a_migration_adds_renames_and_drops_fields_once(caplog):
    plugin = Plugin(Second)
    stored = changed(plugin, {"coins": 7, "title": "Sir"}, lambda profile: setattr(profile, "level", 3))
    assert stored == {"$profile_version": 2, "gold": 7, "level": 3}
    # An operator's tool may have spaced and ordered the keys in its own way.
    assert changed(plugin, dict(reversed(stored.items()))) == stored
    assert changed(plugin, msgspec.json.encode(stored)) == stored
    assert changed(plugin, None) == {"$profile_version": 2, "gold": 0, "level": 1}
    assert [record.getMessage().split(": ")[1] for record in caplog.records] == [
        "profiles of version 1 lose the fields coins, title, but for what migrate_profile takes from them"
    ]


def test_the_migration_gets_the_stored_version_and_not_its_key():
    calls = []
    plugin = plugin_with(Second, profile_version=3, migrate_profile=lambda _, *given: calls.append(given) or Gold())
    for _ in range(3):
        plugin.profiles.view(b'{"$profile_version":2,"gold":5}').gold += 1
    assert calls == [({"gold": 5}, 2)]
    assert plugin.profile(b'{"$profile_version":2,"gold":5}') == Gold()


def test_a_profile_with_no_fields_has_a_version_too():
    plugin = plugin_with(profile_version=2, migrate_profile=lambda self, stored, version: pytest.fail("migrated"))
    assert changed(plugin, apply_change(plugin, None, lambda profile: None)) == {"$profile_version": 2}


def test_what_is_remembered_of_migrations_is_bounded(monkeypatch):
    monkeypatch.setattr(codec, "MAX_REMEMBERED_BYTES", 100)
    calls = []
    plugin = plugin_with(Second, migrate_profile=lambda _, stored, version: calls.append(stored["coins"]) or Gold())
    for coins in [*range(10), 9, 0]:
        plugin.profiles.view(b'{"coins":%d}' % coins)
    assert calls == [*range(10), 0]


@pytest.mark.parametrize("value", ["2024-a", 7, 0, 1.5, None, lambda self: 2])
def test_an_older_game_may_mean_something_else_by_profile_version(value):
    plugin = plugin_with(First, profile_version=value)
    assert changed(plugin, {"coins": 5}) == {"coins": 5, "title": ""}
    assert changed(plugin, None) == {"coins": 0, "title": ""}
    assert ["profile_version" in warning for warning in plugin.warnings] == [True]


def test_a_game_that_has_lost_its_migration_still_reads_its_own_version():
    plugin = plugin_with(profile_type=Gold, profile_version=3)
    assert changed(plugin, {"$profile_version": 3, "gold": 5}) == {"$profile_version": 3, "gold": 5, "level": 1}
    assert_refused(plugin, b'{"$profile_version":2,"gold":5}', "no migrate_profile")


@pytest.mark.parametrize(
    ("game", "stored", "cause"),
    [
        (First, b'{"coins":"many"}', r"does not fit Coins.*\$\.coins"),
        (First, b'{"coins":', "does not fit Coins"),
        (First, b'{"$profile_version":2,"gold":5}', "profile_version 2, and this server runs 1"),
        (Second, b'{"$profile_version":21,"gold":5}', "profile_version 21, and this server runs 2"),
        (Second, b'{"$profile_version":"2","gold":5}', "not a whole number"),
        (Second, b"[]", "not a JSON object"),
        (Second, b'{"title":"Sir"}', "migrate_profile failed on version 1 with KeyError"),
        (Second, b'{"coins":"many"}', "migrate_profile failed on version 1 with ValidationError"),
    ],
)
def test_a_profile_that_cannot_be_used_is_refused_and_logged_once(game, stored, cause, caplog):
    plugin = Plugin(game)
    assert plugin.profiles.view_or_new(stored) == game.profile_type()
    logged = len(caplog.records)
    assert_refused(plugin, stored, cause)
    assert len(caplog.records) == logged > 0


@pytest.mark.parametrize("error", [SystemExit, Interrupted, Rejected("no")])
def test_a_migration_that_exits_or_hangs_does_so_only_once(error, caplog):
    calls = []

    def migrate_profile(self, stored, version):
        calls.append(version)
        raise error

    plugin = plugin_with(Second, migrate_profile=migrate_profile)
    assert plugin.profiles.view_or_new(b"{}") == Gold()
    assert_refused(plugin, b"{}", "migrate_profile failed")
    assert calls == [1]
    assert "nim.migrate_profile failed" in caplog.text


def test_a_migration_that_was_abandoned_with_its_settle_is_tried_again():
    interruptions = [Interrupted()]

    def migrate_profile(self, stored, version):
        if interruptions:
            raise interruptions.pop()
        return Gold(3)

    plugin = plugin_with(Second, migrate_profile=migrate_profile)
    with pytest.raises(Interrupted):
        plugin.profile(b"{}")
    assert plugin.profile(b"{}") == Gold(3)


def test_a_change_that_spoils_the_profile_is_not_stored():
    with pytest.raises(LimitError, match="gold"):
        changed(Plugin(Second), {"coins": 1}, lambda profile: setattr(profile, "gold", "many"))


# Fields that the type no longer has


class Sword(Struct, tag=True, frozen=True):
    edge: int = 0


class Bow(Struct, tag=True, frozen=True):
    rust: str = "none"


class Hero(Struct, omit_defaults=True, rename="camel"):
    gold_coins: int = 0
    held: Sword | Bow | None = None
    by_slot: dict[int, Sword] = field(default_factory=dict)
    packed: list[Sword] = field(default_factory=list)
    seen: set[Sword | Bow] = field(default_factory=set)


RUSTY = {"type": "Sword", "edge": 1, "rust": 9}


def test_a_renamed_field_is_kept_and_the_log_says_so_once(caplog):
    plugin = plugin_with(profile_type=Hero)
    for coins in 5, 2**70:
        stored = changed(plugin, {"coins": coins}, lambda hero: setattr(hero, "gold_coins", 1))
        assert stored == changed(plugin, stored) == {"goldCoins": 1, "coins": coins}
    [line] = caplog.messages
    assert "nim" in line
    assert "field coins" in line


def test_a_field_that_is_set_to_its_default_does_not_come_back(caplog):
    assert changed(plugin_with(profile_type=Hero), {"goldCoins": 4}, lambda hero: setattr(hero, "gold_coins", 0)) == {}
    assert not caplog.records


def test_a_nested_field_is_kept_for_as_long_as_what_holds_it():
    plugin, stored = plugin_with(profile_type=Hero), {"held": RUSTY, "bySlot": {"1": RUSTY, "2": RUSTY}}
    assert changed(plugin, stored) == stored

    def trade(hero):
        hero.held, hero.by_slot = Bow(), {3: Sword(3), 2: Sword(2)}

    assert changed(plugin, stored, trade) == {
        "held": {"type": "Bow", "rust": "none"},
        "bySlot": {"2": {**RUSTY, "edge": 2}, "3": {"type": "Sword", "edge": 3}},
    }


@pytest.mark.parametrize("name", ["packed", "seen"])
def test_a_field_inside_a_list_or_a_set_is_kept_beside_it(name):
    plugin = plugin_with(profile_type=Hero)
    stored = changed(plugin, {"goldCoins": 4, name: [{"type": "Sword"}, RUSTY]})
    assert stored["$lost_fields"] == [[f"{name}[1].rust", RUSTY["rust"]]]
    assert changed(plugin, stored)["$lost_fields"] == stored["$lost_fields"]
    assert plugin.profile(json.dumps(stored).encode()).gold_coins == 4


def test_the_log_is_not_flooded_by_many_different_fields(caplog):
    plugin = plugin_with(profile_type=Hero)
    for number in range(3 * codec.MAX_KINDS_LOGGED):
        plugin.profiles.check(b'{"field%d":1}' % number)
    assert len(caplog.records) == codec.MAX_KINDS_LOGGED


# In rooms


def running_match(*stored):
    world = World(First)
    players = world.players(2)
    for player, profile in zip(players, stored, strict=True):
        profiles.write(world.connection, player.account, "nim", profile, is_new=True)
        player.connect()
    players[0].ok("create_game", {"game": "nim"})
    code = players[0].last("create_game")["code"]
    players[1].ok("join", code)
    players[0].ok("start_game")
    return world, code, players


def come_back(players, code):
    for player in players:
        player.connect().ok("join", code)


def stored_profiles(world):
    return [json.loads(row.data) for row in sorted(world.rows("profiles"))]


def test_a_match_goes_on_through_an_upgrade_and_pays_into_the_migrated_profiles():
    world, code, players = running_match(b'{"coins":5,"title":"Sir"}', b'{"coins":7}')
    world.restart(Second)
    come_back(players, code)
    assert [entry["purse"] for entry in players[0].view["players"]] == [5, 7]
    world.play_out(code, players)
    assert stored_profiles(world) == [{"$profile_version": 2, "gold": gold, "level": 1} for gold in (15, 17)]


def test_a_profile_that_cannot_be_used_stops_only_its_owner_and_what_it_is_owed_waits(caplog):
    world, code, (ana, bob) = running_match(b'{"title":"Sir"}', b'{"coins":7}')
    world.restart(Second)
    come_back([ana, bob], code)
    assert [entry["purse"] for entry in bob.view["players"]] == [0, 7]
    world.play_out(code, [ana, bob])
    assert bob.last("game_event")["data"] == [0, 7]
    assert f"a result stays owed to account {ana.account}" in caplog.text
    assert stored_profiles(world) == [{"title": "Sir"}, {"$profile_version": 2, "gold": 17, "level": 1}]

    for player in ana, bob:
        player.ok("leave")
    bob.connect().ok("create_game", {"game": "nim"})
    assert ana.connect().refused("join", bob.last("create_game")["code"]) == "bad_profile"
    assert ana.refused("create_game", {"game": "nim"}) == ana.refused("search_game", {"game": "nim"}) == "bad_profile"
    ana.ok("create_game", {"game": "tictactoe"})

    class Mended(Second):
        def migrate_profile(self, stored, version):
            return Gold(stored.get("coins", 0))

    world.restart(Mended)
    world.settler.settle_at_start(world.connection)
    assert [profile["gold"] for profile in stored_profiles(world)] == [10, 17]


def test_an_older_server_leaves_a_newer_profile_for_a_newer_server_to_pay():
    world, code, players = running_match(b'{"coins":5}', b'{"coins":7}')
    newer = apply_change(Plugin(Second), b'{"coins":5}', lambda profile: None)
    profiles.write(world.connection, players[0].account, "nim", newer, is_new=False)
    world.play_out(code, players)
    assert stored_profiles(world) == [json.loads(newer), {"coins": 17, "title": ""}]
    world.restart(Second)
    world.settler.settle_at_start(world.connection)
    assert [player.profile("nim").gold for player in players] == [15, 17]

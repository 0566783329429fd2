import pytest

from games.magcarp import Magcarp
from games.magcarp.worlds import read_worlds

HEAD = '[[world]]\nid = "mine"\nname = "Mine"\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "worlds.toml"


def test_the_first_of_the_included_worlds_is_the_standard_one():
    game = Magcarp()
    config = game.first.config
    assert len(game.worlds) >= 8
    assert (config.arena_width, config.arena_height, config.bounty_quota, config.anomaly_quota) == (
        9000,
        9000,
        5000,
        50,
    )
    assert (config.friction, config.max_acceleration, config.max_velocity) == (0.98, 40, 110)


def test_a_file_saved_on_windows_replaces_the_worlds(file, monkeypatch):
    file.write_text(
        HEAD.replace("mine", "MINE")
        + '\n[world.config]\nrules = "Contest"\nmax_acceleration = 40\nrun_seconds = 10.0\n',
        "utf-8-sig",
        newline="\r\n",
    )
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLDS", str(file))
    [world] = Magcarp().worlds.values()
    assert (world.id, world.config.friction, world.config.max_acceleration) == ("mine", 1, 40)
    assert repr(world.config.run_seconds) == "10"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "config = { fricton = 1 }", r"world 1 \(mine\).*unknown field `fricton`"),
        (HEAD + "config = { friction = 1.5 }", r"<= 1.0.*config.friction"),
        (HEAD + "config = { max_velocity = nan }", "config.max_velocity"),
        (HEAD + 'config = { carpet_count = "5" }', "got `str`.*config.carpet_count"),
        (HEAD + 'config = { rules = "chess" }', "'chess'.*config.rules"),
        (HEAD + "config = { anomaly_speed_min = 500 }", "anomaly_speed_min .500.0. is above anomaly_speed_max[^W]*$"),
        (HEAD + "config = { bounty_spawn_margin = 4480 }", "too little space"),
        (HEAD + "run_seconds = 10", "Set `run_seconds` in the world's `config`"),
        (HEAD.replace("world", "worlds"), r"Begin each world with \[\[world]]"),
        (HEAD + "config = { maxSpeed = 9 }", "Write `max_velocity`"),
        (HEAD + "config = { attackRange = 9 }", "Write `attack_range`"),
        (HEAD.replace('"mine"', '"Round 1"'), 'Write id = "round-1"'),
        (HEAD + "config = { attack_damage = 9 }", '`attack_damage` is for combat.*Add rules = "contest"'),
        (HEAD + "config = { watch_delay = 9 }", "Move it out of `config`"),
        (HEAD + "[world.config]\nfriction = 0,5", "with a point"),
        (HEAD + HEAD, r"world 2 \(mine\): an earlier world has that id"),
        (HEAD + "config = {", "end of document"),
        ("", "it has no world"),
    ],
)
def test_a_wrong_key_or_value_is_named(file, text, cause):
    file.write_text(text)
    with pytest.raises(ValueError, match=f"worlds.toml.*{cause}"):
        read_worlds(file)


def test_a_pin_names_a_world_in_any_case(monkeypatch):
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLD", " Contest")
    assert Magcarp().first.config.rules == "contest"
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLD", "moon")
    with pytest.raises(ValueError, match=r"'moon', not one of: default, "):
        Magcarp()

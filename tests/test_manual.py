"""The games in the manual do what it says."""

import importlib.util
import sys

import pytest
from click.testing import CliRunner

from gameserver import Rejected
from gameserver.testing import Table
from gameserver.tools.cli import main
from tests.support.live import python_blocks
from tests.support.world import World


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        spec = importlib.util.spec_from_file_location(name, tmp_path / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, name, module)
        spec.loader.exec_module(module)
        return module

    return load


def source_of(game):
    return next(block for block in python_blocks("docs/games.md") if f'name = "{game}"' in block)


@pytest.mark.parametrize("game", ["nim", "blitz", "thief", "flips"])
def test_each_passes_the_checker_with_no_warning(tmp_path, game):
    (tmp_path / "game.py").write_text(source_of(game))
    output = CliRunner().invoke(main, ["check", str(tmp_path / "game.py"), "--seconds", "0.1"]).output
    assert "no fault" in output and "warning" not in output.lower(), output


def test_a_flag_falls_and_a_match_with_no_move_is_cancelled(load):
    blitz = load("blitz", source_of("blitz"))
    played, unplayed = Table(blitz.Blitz), Table(blitz.Blitz)
    played.advance(50)
    played.act(0, blitz.Take(1))
    played.act(1, blitz.Take(1))
    played.advance(10)
    unplayed.advance(60)
    assert played.result == [2, 1] and unplayed.cancelled


def test_nobody_learns_of_the_thief(load):
    thief = load("thief", source_of("thief"))
    table = Table(thief.Thief, 3)
    other = (table.state.thief + 1) % 3
    before = list(table.events(other))
    table.act(table.state.thief, thief.Hide())
    with pytest.raises(Rejected, match="no_audience"):
        table.send(other, "chat", "hello?")
    assert table.events(other) == before and "You are the thief" not in str(before)
    table.advance(60)
    assert table.result is not None


def test_the_coins_of_an_open_table_go_back(load):
    table = Table(load("flips", source_of("flips")).Flips, 1)
    table.join()
    table.advance(30)
    for seat in (0, 1):
        table.send(seat, "leave")
    assert sorted(table.profile(seat).coins for seat in (0, 1)) == [99, 101]


@pytest.mark.parametrize("seed", range(3))
def test_new_rules_after_a_kill_do_not_revalue_what_has_been_paid(load, seed):
    source = source_of("flips")
    doubled = source.replace("] += 1", "] += 2").replace("] -= 1", "] -= 2")
    migration = "\n    version = 2\n    migrate_state = lambda self, stored, version: State(**stored)\n"
    world = World(load("first", source).Flips, seed=seed)
    code, players = world.match(3, "flips")
    players[0].ok("flip")
    players[0].ok("leave")
    world.restart(load("second", doubled + migration).Flips)
    world.hub.close_room(code, world.now)
    world.flush()
    assert sum(player.profile("flips").coins for player in players) == 300


def test_the_tutorials_match_is_set_aside_by_a_renamed_field_and_goes_on_after_its_migration(load):
    *rules, migration, _ = python_blocks("docs/tutorial.md")
    renamed = "\n".join(rules).replace("scores", "points")
    world = World(load("first", "\n".join(rules)).TricksGame)
    code, (ana, _) = world.match(2, "tricks")
    ana.ok("play", card := ana.view["hand"][0])
    world.restart(load("renamed", renamed).TricksGame)
    assert ana.connect().refused("join", code) == "room_set_aside"
    world.restart(load("second", f"{renamed}\n{migration}").TricksGame)
    ana.connect().ok("join", code)
    assert (ana.view["trick"], ana.view["points"]) == ([card], [0, 0])

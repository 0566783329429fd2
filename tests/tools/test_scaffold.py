import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from gameserver.client import Client
from gameserver.tools.cli import main
from tests.support.live import eventually, free_port, python_blocks, spawned

GAMESERVER = Path(sys.executable).with_name("gameserver")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_pytest(project):
    """A new game needs none of the plugins that our own tests use, and they take seconds to import."""
    return run(sys.executable, "-m", "pytest", "--disable-plugin-autoload", cwd=project)


@pytest.mark.parametrize("arguments", [["my-dice"], ["random", "--realtime"]])
def test_a_new_game_passes_its_own_test_and_the_checker(tmp_path, arguments):
    run(GAMESERVER, "new", *arguments, cwd=tmp_path)
    assert "1 passed" in run_pytest(tmp_path / arguments[0])
    assert "no fault" in run(GAMESERVER, "check", arguments[0], "--seconds", "0.3", cwd=tmp_path)


def test_the_tutorials_game_passes_its_tests_and_the_checker_and_search_beats_chance(tmp_path):
    run(GAMESERVER, "new", "tricks", cwd=tmp_path)
    *rules, tests = python_blocks("docs/tutorial.md")
    (tmp_path / "tricks/tricks/__init__.py").write_text("\n".join(rules))
    (tmp_path / "tricks/test_tricks.py").write_text(tests)
    assert "2 passed" in run_pytest(tmp_path / "tricks")
    assert "no fault" in run(GAMESERVER, "check", ".", "--seconds", "0.5", cwd=tmp_path / "tricks")
    table = run(GAMESERVER, "duel", ".", "medium", "random", "--games", "60", "--untimed", cwd=tmp_path / "tricks")
    searching, chance = (int(line.split()[1]) for line in table.splitlines()[1:])
    assert searching > chance


@pytest.mark.parametrize(
    ("name", "cause"), [("9lives", "starts with a letter"), ("Kards", "installed"), ("full", "exists")]
)
def test_a_bad_name_writes_nothing(tmp_path, name, cause):
    (tmp_path / "full/file").mkdir(parents=True)
    result = CliRunner().invoke(main, ["new", str(tmp_path / name)])
    assert cause in result.output and len(list(tmp_path.rglob("*"))) == 2


def test_games_lists_what_is_installed():
    assert "skirmish realtime 2 to 8 players games.skirmish" in " ".join(
        CliRunner().invoke(main, ["games"]).output.split()
    )


async def test_saving_a_file_restarts_the_server_and_keeps_the_room(tmp_path):
    await asyncio.to_thread(run, GAMESERVER, "new", "dice", cwd=tmp_path)
    rules = tmp_path / "dice/dice/__init__.py"
    async with (
        spawned(tmp_path, "--game", "dice:DiceGame", "--reload", "--port", str(free_port())) as site,
        await Client.guest(site.url, "Ana") as client,
    ):
        code = await client.create("dice")
        await client.act("add_bot")
        await client.act("start_game")
        rules.write_text(rules.read_text().replace("View(state.scores, state.pot)", "View(state.scores, pot=-GOAL)"))
        await eventually(lambda: client.view.get("pot") == -30)
        assert client.code == code

import asyncio
import email
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from click.testing import CliRunner

from gameserver.tools.cli import main
from tests.support.environments import environment
from tests.support.live import NIM, ROOT, need_program, spawned


async def test_it_prints_its_games_names_the_broken_one_and_stops_cleanly(tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    async with spawned(tmp_path, "--game", NIM, "--game", "broken.py", env={"GAMESERVER_LANGUAGE": "ES"}) as site:
        assert "The game broken.py is not loaded: ZeroDivisionError" in site.output
        assert "tictactoe, nim\n" in site.output
        ana, ben = await site.player("ana"), await site.player("ben")
        assert (await ana.send("leave"))["error"] == "No estás en ninguna partida"
        await site.match("nim", ana, ben)
        site.process.terminate()
        await ana.take("restarting")
        assert await asyncio.wait_for(site.process.communicate(), 30) == (b"", None)
        assert site.process.returncode == 0
    async with spawned(tmp_path, env={"GAMESERVER_GAME": f"{NIM}:Nim"}) as site:
        assert "Rooms restored: 1" in site.output and "not loaded" not in site.output


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--cors-origins", "example.com"], "'example.com' is not an origin"),
        (["--trusted-proxies", "nginx"], "'nginx' does not appear to be"),
        (["--bot-seconds", "nan"], "not a number from 0 up"),
        (["--language", "fr"], "Choose: en, es"),
        (["--database", "games.db"], "must be a URL"),
        (["--nats", "localhost"], "such as nats://"),
        (["--nats", "nats://127.0.0.1:1"], "needs a postgresql:// database"),
        (["--node-name", "a&b"], "letters, digits and hyphens"),
    ],
)
def test_a_bad_setting_is_named(flags, cause):
    result = CliRunner().invoke(main, ["serve", *flags])
    assert (result.exit_code != 0, cause in result.output) == (True, True), result.output


async def test_a_port_in_use_is_named(site):
    flags = ["serve", "--port", site.url.rpartition(":")[2], "--database", "sqlite://"]
    second = await asyncio.create_subprocess_exec(
        shutil.which("gameserver", path=sys.prefix + "/bin"), *flags, stderr=-1
    )
    assert b"Cannot listen on 127.0.0.1" in (await second.communicate())[1]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def pip(python, *arguments, cwd):
    return run(python, "-m", "pip", "--disable-pip-version-check", *arguments, cwd=cwd)


def copy_source(source):
    """A repository with the files that git would publish."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "test", cwd=source)


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_environment(folder):
    """One environment serves every build. `build` checks that it has what each project asks for."""
    python = environment(folder / "builder", ["build", "pip"])
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    pip(python, "install", "--no-compile", *requirements, cwd=folder)
    return python


def build_wheel(builder, folder):
    """Build it as for a release, by way of an sdist. An install from git must get the very same files."""
    source = folder / "source"
    copy_source(source)
    run(builder, "-m", "build", "--no-isolation", "--outdir", folder / "dist", cwd=source)
    options = "--no-deps", "--no-build-isolation", "--wheel-dir", "from-git"
    pip(builder, "wheel", *options, f"git+{source.as_uri()}", cwd=folder)
    shutil.rmtree(source)
    [wheel], [from_git] = (folder / "dist").glob("*.whl"), (folder / "from-git").glob("*.whl")
    assert contents(wheel) == contents(from_git)
    return wheel


def requirements_of(wheel):
    [metadata] = [data for name, data in contents(wheel).items() if name.endswith(".dist-info/METADATA")]
    return email.message_from_bytes(metadata).get_all("Requires-Dist")


# What an author may add to a new game.
VIEWS = ["dice/view.js", "dice/view.css", "dice/view-face.svg"]
SHIPPED = [
    *VIEWS,
    *("dice/rules/__init__.py", "dice/rules/deep/scores.py", "dice/rules/table.toml"),
    *("dice/words", "dice/data/cards.json", "dice/card-art/v1.2/one.png"),
]
LEFT_OUT = [
    *("tests/test_more.py", ".venv/lib/other/__init__.py", "notes/plan.py", "dice_tools/sort.py"),
    *("dice/tests/__init__.py", "dice/tests/cases/one.json", "dice/rules/tests/test_scores.py"),
    *("dice/__pycache__/old.cpython-311.pyc", "dice/rules/__pycache__/old.cpython-311.pyc"),
    *("dice/.mypy_cache/3.11/dice.json", "dice/.venv/lib/other/__init__.py", "dice/node_modules/left/index.js"),
]


def install(folder):
    """Install the server and a new game in an environment that has only the dependencies that the wheel declares."""
    builder = build_environment(folder)
    wheel = build_wheel(builder, folder)
    python = environment(folder / "venv", requirements_of(wheel))
    # Without an index, pip fails unless the borrowed packages meet every requirement.
    install_wheel = "--python", python, "install", "--no-index", "--no-compile"
    pip(builder, *install_wheel, wheel, cwd=folder)
    run(python.with_name("gameserver"), "new", "dice", cwd=folder)
    for name in SHIPPED + LEFT_OUT:
        (folder / "dice" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "dice" / name).write_text(name)
    run(builder, "-m", "build", "--no-isolation", "--wheel", cwd=folder / "dice")
    [game_wheel] = (folder / "dice/dist").glob("*.whl")
    assert {name for name in contents(game_wheel) if ".dist-info/" not in name} == {"dice/__init__.py", *SHIPPED}
    pip(builder, *install_wheel, game_wheel, cwd=folder)
    shutil.rmtree(folder / "dice")
    return python.with_name("gameserver")


@pytest.mark.beside
async def test_an_installed_server_runs_from_any_folder_and_hosts_an_installed_plugin(tmp_path):
    need_program("git")
    program = await asyncio.to_thread(install, tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    async with spawned(elsewhere, program=program) as site:
        assert "not loaded" not in site.output
        ana, ben = await site.player("ana"), await site.player("ben")
        await site.match("gatovid", ana, ben)
        assert len(ana.view["hand"]) == 3
        cat, dan = await site.player("cat"), await site.player("dan")
        await site.match("dice", cat, dan)
        await cat.ok("roll")
        for name in VIEWS:
            async with site.http.get(f"{site.url}/games/{name}") as reply:
                assert await reply.text() == name

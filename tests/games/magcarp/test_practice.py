"""Practice runs, with bots that are real processes."""

import asyncio
import gzip
import json
import shlex
import signal
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from games.magcarp.__main__ import main
from games.magcarp.practice import process
from games.magcarp.practice.process import command_line
from tests.support.live import ROOT, eventually

pytestmark = pytest.mark.usefixtures("small_worlds")


def bot(habit):
    return "--bot", shlex.join([sys.executable, "-S", str(Path(__file__).with_name("scripted_bot.py")), habit])


@pytest.fixture
def practice(tmp_path, monkeypatch):
    """A busy machine must not make a bot late, nor cut its last words short."""
    monkeypatch.setattr(process, "_STOP_SECONDS", 30)
    usual = ["practice", "--worlds", tmp_path / "worlds.toml", "--logs", tmp_path / "logs", "--timeout", 60]
    return lambda *more: CliRunner().invoke(main, list(map(str, [*usual, *more])), catch_exceptions=False)


def log_of(folder, number):
    path = folder / f"logs/bot-{number}.log"
    return path.read_text() if path.exists() else ""


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_same_seed_gives_the_same_run_whoever_answers_first(practice, tmp_path):
    recording = tmp_path / "run.jsonl.gz"
    options = "--json", "--record", recording, *bot("fight") * 3

    def run(seed):
        result = practice("--world", "Contest", "--seconds", 8, "--seed", seed, *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout), [log_of(tmp_path, number) for number in (1, 2, 3)], recording.read_bytes()

    standings, logs, recorded = run(5)
    assert (standings, logs, recorded) == run(5) and logs != run(6)[1]
    assert len(gzip.decompress(recorded).splitlines()) == 1 + 40
    assert (standings["ticks"], standings["finished"]) == (40, True)
    assert [team["moves"] for team in standings["teams"]] == [40] * 3
    told = json.loads(logs[0].partition(" ")[2])
    assert (told["error"], told["status"]) == ("session is not active", "ended")
    lines = [[(team["name"], team["gold"]) for team in teams] for teams in (told["result"], standings["teams"])]
    assert lines[0] == lines[1]


def test_bots_get_the_real_routes_in_their_own_format(practice, tmp_path, monkeypatch):
    monkeypatch.setenv("GAMESERVER_MAGCARP_CONTEST", "not for practice")
    result = practice("--seconds", 3, *bot("look") * 2, "--format", "spec", "--format", "CONTEST")
    assert result.exit_code == 0, result.output
    first, second = (json.loads(log_of(tmp_path, number)) for number in (1, 2))
    assert (type(first["x"]), type(second["x"])) == (float, int)
    assert (second["me"]["name"], second["me"]["format"]) == ("bot-2", "contest")
    assert [(each["status"], each["duration"]) for each in first["rounds"]] == [("active", 3)]
    assert "only the token that practice gave" in first["stranger"]["error"]
    assert first["thrusts"] == [0, 3], "as on a server, an answer is the world before its commands"
    assert first["ticks"] == 3 and first["bad"].startswith("invalid vector values")


def test_the_run_outlasts_bots_that_crash_never_connect_only_read_or_print_a_lot(practice, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MOST_LOG_BYTES", 1000)
    result = practice("--seconds", 2, "--json", *bot("crash"), "--bot", "true", *bot("read"), *bot("shout"))
    teams = {team["name"]: (team["moves"], team["failure"]) for team in json.loads(result.stdout)["teams"]}
    assert teams == {
        "bot-1": (1, "exited with status 1"),
        "bot-2": (0, "exited with status 0"),
        "bot-3": (10, None),
        "bot-4": (10, None),
    }
    child = log_of(tmp_path, 1).split()[1]
    assert result.exit_code == 1 and f"    child {child}" in result.stderr
    assert len(log_of(tmp_path, 4)) == 1000
    asyncio.run(eventually(lambda: has_ended(child)))


def test_a_bot_that_hangs_is_stopped_and_the_pilots_play_on(practice):
    command = "curl -s -d '' -H 'X-Auth-Token: '{token} {url}/play/magcarp/player/move; sleep 600"
    result = practice("--seconds", 1, "--timeout", 0.05, "--pilots", 1, "--seed", 1, "--bot", command)
    assert result.exit_code == 1 and "bot-1 made no move for 0.05 s, after 1 moves" in result.stderr
    assert result.stdout.startswith("World calm, seed 1, 1 of 1 s") and "pilot-1" in result.stdout


def test_with_no_move_at_all_there_are_no_standings_and_an_earlier_recording_stays(practice, tmp_path):
    earlier = tmp_path / "run.jsonl.gz"
    earlier.write_bytes(b"the best run so far")
    result = practice("--start-timeout", 0.05, "--bot", "sleep 600 #", "--record", earlier)
    assert (result.exit_code, result.stdout) == (1, "") and "No bot made a move" in result.stderr
    assert "after 0 moves: sleep 600 # {url} {token}" in result.stderr
    assert earlier.read_bytes() == b"the best run so far"


async def test_ctrl_c_gives_the_standings_so_far_and_leaves_no_bot_behind(tmp_path):
    command = sys.executable, "-m", "games.magcarp", "practice", "--timeout", "0", "--logs", tmp_path / "logs"
    run = await asyncio.create_subprocess_exec(*command, *bot("hang"), cwd=ROOT, stdout=-1, stderr=-1)
    try:
        await eventually(lambda: log_of(tmp_path, 1).endswith("\n"))
    finally:
        run.send_signal(signal.SIGINT)
        output, errors = await run.communicate()
    assert run.returncode == 130 and b"0.4 of 1200 s" in output
    assert errors.decode().splitlines()[1:] == ["Interrupted."]
    await eventually(lambda: has_ended(log_of(tmp_path, 1).split()[1]))


def test_the_starter_plays_as_the_manual_says(practice, tmp_path):
    typed = (ROOT / "docs/practice.md").read_text().partition("```sh\n")[2].partition("```")[0]
    words = shlex.split(typed.replace("\\\n", "").replace(".venv/bin/python", sys.executable))
    result = practice(*words[words.index("practice") + 1 :], "--world", "contest", "--seconds", 10, "--json")
    assert result.exit_code == 0, result.output
    [starter] = [team for team in json.loads(result.stdout)["teams"] if team["name"] == "bot-1"]
    assert starter["moves"] == 50 and starter["gold_collected"] > 0
    assert f"{starter['rank']}. bot-1: {starter['gold']} gold" in log_of(tmp_path, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--world", "moon"], "There is no world 'moon'. Choose one of: calm, windy, contest"),
        (["--worlds", "missing.toml"], "missing.toml"),
        (["--format", "spec", "--format", "spec"], "once for each --bot"),
        (["--bot", " "], "empty command"),
        (["--timeout", "nan"], "number of seconds"),
        (["--logs", "/dev/null/logs"], "Not a directory: '/dev/null/logs'"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(practice, arguments, message):
    result = practice("--bot", "true", *arguments)
    assert result.exit_code and message in result.stderr


def test_a_command_gets_its_url_and_token_where_it_asks_for_them_or_else_at_the_end():
    assert command_line("./bot --seed {seed}\n", "http://h", "T", 7) == "./bot --seed 7 http://h T"
    assert command_line("KEY={token} ./bot {other}", "http://h", "T", 7) == "KEY=T ./bot {other}"
    assert command_line("./bot --key $MAGCARP_TOKEN", "http://h", "T", 7) == "./bot --key $MAGCARP_TOKEN"

import re

import pytest
from click.testing import CliRunner

from gameserver.tools.cli import main
from tests.support.live import NIM, ROOT


def check(*arguments, faulty=""):
    env = {"FAULTY": faulty, "PYTHONPATH": str(ROOT)}
    return CliRunner().invoke(main, ["check", *map(str, arguments)], env=env, catch_exceptions=False)


@pytest.mark.parametrize("game", ["tictactoe", "gatovid", "kards", "magcarp", "skirmish", NIM])
def test_our_games_pass(game):
    result = check(game, "--seconds", 1)
    assert (result.exit_code, "no fault in" in result.output) == (0, True), result.output


@pytest.mark.parametrize(
    ("faulty", "report"),
    [
        ("sound", "no fault in .* 2 to 3 players"),
        (
            "raises",
            r"exception: ZeroDivisionError.*faulty.py:\d+.*--players 3.*takes 1 actions\n  seat 0: Take\(count=2\)",
        ),
        ("stuck", "no legal action: seat . is to act"),
        ("refuses", r"legal action refused: legal_actions gave Take\(count=3\)"),
        ("validate_writes", "changes the state: validate"),
        ("view_writes", "changes the state: view"),
        ("endless", "never ends: there is no result after 10,000.*and 9970 more"),
        ("hangs", "never ends: a method has not returned"),
        ("bad_result", r"malformed result: result gave \[0, 1\]"),
        ("wrong_type", "does not survive storing: .*Expected `float`"),
        ("shared", "does not survive storing: .*share one object"),
        ("infinite", "non-finite number: the state"),
        ("global_random", "not deterministic: it draws from the random module"),
        ("clock", "not deterministic: the same seed"),
        ("coarse_clock", "not deterministic: another process"),
        ("hour", "not deterministic: another process"),
        ("set_order", "not deterministic: another process.*takes 1 actions"),
        ("leaky_view", "leak: .*'total' changes in its view"),
        ("leaky_actions", "leak: .*its legal actions change"),
        ("int_keys", "no fault"),
        ("exits", "exception: SystemExit"),
        ("settle_raises", "exception: ZeroDivisionError"),
        ("bad_leave", r"after seat . leaves .* to_act gave \[7\]"),
        ("anytime_raises", "exception: ZeroDivisionError"),
        ("forgets_return", "resample gave None"),
        ("timeout_chance", "not deterministic: on_timeout"),
        ("core_key", "the view key 'players' belongs to the core"),
        ("core_tag", "the action tag 'chat' is an event of the core"),
        ("slow", "slower than its tick: step took"),
        ("realtime_raises", r"exception: ZeroDivisionError.*at tick.*Push\(forward=False\)"),
        ("realtime_nan", "non-finite number: an entity"),
        ("realtime_writes", "changes the state: entities"),
    ],
)
def test_each_fault_is_found(faulty, report):
    result = check(
        ROOT / "tests/tools/faulty.py",
        "--seconds",
        0.2 if "no fault" in report or "another process" in report else 10,
        faulty=faulty,
    )
    assert result.exit_code == ("no fault" not in report) and re.search(report, result.output, re.DOTALL), result.output


def test_the_printed_seed_meets_the_fault_again():
    source = ROOT / "tests/tools/faulty.py"
    first = check(source, faulty="raises").output
    assert check(source, *re.search("add (.*)", first)[1].split(), faulty="raises").output == first


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "Installed: gatovid"),
        (["missing.py"], "no such file"),
        (["kards", "--players", 3], "takes 2 to 2"),
        (["skirmish", "--options", '{"kils": 1}'], "no option 'kils'"),
        (["skirmish", "--options", "["], "JSON object"),
    ],
)
def test_a_bad_request_is_named(arguments, cause):
    result = check(*arguments)
    assert result.exit_code and cause in result.output

"""The command itself. tests/client/test_javascript_client.py compiles what it writes."""

import pytest
from click.testing import CliRunner

from gameserver.tools.cli import main
from tests.support.live import NIM, ROOT

EVERY_TYPE = ROOT / "tests/support/every_type.py"


def run(game):
    return CliRunner().invoke(main, ["types", str(game)])


@pytest.mark.parametrize(
    ("game", "line"),
    [
        ("tictactoe", "view: { [key: string]: (string | null)[] };"),
        ("gatovid", "view: View;"),
        ("kards", "view: View;"),
        ("magcarp", "entity: ShownWorld | ShownTeam | Anomaly | Carpet | Gear | Coin;"),
        ("skirmish", "entity: Fighter;"),
    ],
)
def test_an_included_game_is_typed_and_needs_no_note(game, line):
    result = run(game)
    assert (result.exit_code, result.stderr) == (0, "")
    assert f"  {line}\n" in result.stdout
    assert "unknown" not in result.stdout


def test_a_field_tells_of_its_sync():
    text = run("skirmish").stdout
    assert "  /** Rounded to a multiple of 0.1. */\n  x: number;\n" in text
    assert "  /** Between two ticks it jumps. */\n  kills: number;\n" in text


def test_what_is_not_typed_has_a_note_in_the_file_and_on_standard_error():
    result = run(f"{EVERY_TYPE}:Unannotated")
    note = "To type what is unknown in the view, give view a return annotation."
    assert (result.exit_code, result.stderr) == (0, f"{note}\n")
    assert f"  /** {note} */\n  view: {{ [key: string]: unknown }};\n" in result.stdout


def test_a_name_that_only_type_checkers_see_costs_only_its_field():
    result = run(f"{EVERY_TYPE}:Shapes")
    assert "View.hidden, make its annotation work at run time (name 'Fraction' is not defined)" in result.stderr
    assert "  suit: Suit;\n" in result.stdout


def test_a_file_with_several_games_needs_a_choice():
    result = run(EVERY_TYPE)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "every_type.py:Sparks" in result.stderr


def test_what_a_game_prints_stays_out_of_the_types(tmp_path):
    (tmp_path / "loud.py").write_text(NIM.read_text() + "\nprint('loading')\n")
    result = run(tmp_path / "loud.py")
    assert result.stderr == "loading\n"
    assert result.stdout.startswith("// The types of nim.")

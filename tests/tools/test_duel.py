import pytest
from click.testing import CliRunner

from gameserver.tools.cli import main
from tests.support.live import ROOT

DOORS = ROOT / "tests/support/doors.py"
VARIANT = """
from tests.support import doors

class Variant(doors.{base}):
    name = "variant"
    {member}
"""


def duel(game, *arguments):
    return CliRunner().invoke(main, ["duel", str(game), *map(str, arguments), "--untimed"], catch_exceptions=False)


def counts(result):
    """For each bot, the games that it won, drew and lost."""
    return [tuple(map(int, line.split()[1:4])) for line in result.stdout.splitlines()[1:]]


def variant(folder, base, member):
    (folder / "variant.py").write_text(VARIANT.format(base=base, member=member))
    return folder / "variant.py"


@pytest.mark.parametrize("game", ["Delayed", "Chatter", "Late"])
def test_alarms_ring_and_deadlines_pass(game):
    result = duel(f"{DOORS}:{game}", "easy", "random", "--games", 1)
    assert (counts(result), result.stderr.strip()) == ([(1, 0, 0), (0, 0, 1)], "")


def test_a_team_wins_together():
    assert counts(duel(f"{DOORS}:Partners", *["easy"] * 4, "--games", 1)) == [(1, 0, 0), (0, 0, 1)] * 2


@pytest.mark.parametrize(
    ("places", "expected"), [([1, 1, 1], [(0, 1, 0)] * 3), ([1, 1, 2], [(1, 0, 0), (1, 0, 0), (0, 0, 1)])]
)
def test_a_shared_first_place_is_a_draw_only_if_nobody_is_behind(tmp_path, places, expected):
    game = variant(tmp_path, "Doors", f"def reveal(self, state, ctx): state.places = {places}")
    assert counts(duel(game, *["random"] * 3, "--games", 1)) == expected


def test_cancelled_games_are_named_and_not_counted(tmp_path):
    result = duel(f"{DOORS}:Cancelling", "random", "random", "--games", 30)
    counted = sum(counts(result)[0])
    assert 0 < counted < 30 and f"cancelled {30 - counted} of the 30 games" in result.stderr
    result = duel(variant(tmp_path, "Doors", "def opened(self, state, ctx): ctx.cancel()"), "--games", 2)
    assert (result.exit_code, result.stdout, "cancelled every game" in result.stderr) == (1, "", True)


def test_an_open_table_ranks_the_bots_by_their_gains():
    assert counts(duel(f"{DOORS}:Casino", "easy", "easy", "--games", 3, "--moves", 4)) == [(2, 0, 1), (1, 0, 2)]


@pytest.mark.parametrize(
    ("member", "options", "cause"),
    [
        ("", '{"chips": 0}', "stake_value is 0 for every seat"),
        ("", '{"chips": 900}', "takes no bots, and refuses a new account: You have too little gold"),
        ("stake_value = doors.Doors.stake_value; next_alarm = lambda *_: None", "{}", "has no stake_value"),
    ],
)
def test_an_open_table_that_ranks_nobody_is_refused(tmp_path, member, options, cause):
    result = duel(variant(tmp_path, "Casino", member), "random", "random", "--options", options)
    assert (result.exit_code, "variant cannot be duelled" in result.stderr, cause in result.stderr) == (1, True, True)


def test_it_says_when_and_why_a_search_was_left_to_chance(tmp_path):
    game = variant(tmp_path, "Doors", "def view(self, state, seat): return {'you': seat}")
    result = duel(game, "hard", "random", "--games", 4)
    [note] = result.stderr.strip().splitlines()
    assert note.startswith("hard played 2 of its 2 moves at random: the seats' views differ, and the game has no resam")

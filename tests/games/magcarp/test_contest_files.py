"""The contest file and the list of teams, as people save them."""

import pytest

from games.magcarp import Magcarp
from games.magcarp.contest.plan import read_plan
from games.magcarp.contest.spreadsheets import as_cell, read_teams
from tests.support.live import ROOT

WORLDS = Magcarp().worlds
TOP = 'id = "cup"\n'
ROUND = '[[round]]\nid = "one"\nworld = "default"\n'
SECOND = ROUND.replace("one", "two")


def test_the_manuals_example_is_a_contest(tmp_path):
    text = (ROOT / "docs/contests.md").read_text().split("```toml\n")[1].split("```")[0]
    assert [(each.id, each.seconds) for each in plan(tmp_path, text).rounds] == [
        ("training", 1800),
        ("round-1", 1200),
        ("final", 900),
    ]


def plan(folder, text, encoding="utf-8", newline="\n"):
    (folder / "contest.toml").write_text(text, encoding, newline=newline)
    return read_plan(folder / "contest.toml", WORLDS)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_contest_reads_the_same_however_it_is_saved(tmp_path, encoding, newline):
    clean = plan(
        tmp_path, f'{TOP}name = "Кубок"\nformat = "contest"\n{ROUND}start = 2031-05-17T08:00:00Z\nseconds = 10'
    )
    typed = """ID = "Cup"\nName\u00a0= "Кубок"\nformat = " Contest"\n\n[[Round]]\nid = "ONE"\nworld = "Default "
        start = "2031-05-17 10:00+02:00"\nseconds = 10.0\n\n"""
    assert plan(tmp_path, typed, encoding, newline) == clean
    assert clean.rounds[0].start == 1936771200


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOP + ROUND.replace("one", "Round 1"), r'round 1 \(Round 1\).*Write id = "round-1" and name = "Round 1"'),
        (ROUND, "it has no id. Add a line"),
        (TOP, r"no round. Begin each with \[\[round]]"),
        (TOP + ROUND.replace("round", "rounds"), r"Begin each round with \[\[round]]"),
        (TOP + '[round]\nid = "one"', "in double brackets"),
        (TOP + ROUND + "pace = true", "`pace`. Move it to the top of the file"),
        (TOP + ROUND + "duration = 5", "Give its length in `seconds`"),
        (TOP + ROUND + "count = false", "Did you mean `counts`?"),
        (TOP + ROUND + 'counts = "no"', "Write true or false, without quotes"),
        (TOP + ROUND + "counts = False", "in `counts = False`.*in small letters"),
        (TOP + ROUND + "name = \u201cOne\u201d\n", "line 5.*Use straight quotes"),
        (TOP + ROUND + "seconds = 10.5", "Write a whole number from 1 up to 86400"),
        (TOP + ROUND + 'watch_delay = "never"', 'from 0 up to 600, without quotes or "end"'),
        (TOP + ROUND + "start = 2031-05-17T10:00:00", "no time zone. Write 2031-05-17T10:00:00Z for UTC"),
        (TOP + ROUND + 'start = "05/06/2031"', "is no time"),
        (TOP + ROUND.replace("default", "defualt"), "Did you mean `default`?"),
        (TOP + 'registration = "invite"\n' + ROUND, 'Write "closed" or "open"'),
        (TOP + ROUND + "watch_delay = 5", "in default teams see the whole map"),
        (TOP + ROUND + ROUND, "an earlier round has that id"),
        (
            f"{TOP}{ROUND}start = 2031-05-17T10:00:00Z\n{SECOND}start = 2031-05-17T10:10:00Z",
            "round two starts before round one ends, at 2031-05-17T10:20:00Z",
        ),
    ],
)
def test_a_mistake_in_a_contest_suggests_its_fix(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"contest.toml: .*({message})"):
        plan(tmp_path, text)


@pytest.mark.parametrize(
    "content",
    [
        'name,pace\n"Smith, Sons",yes\nBúhos,\n'.encode(),
        "sep=;\r\nTeams;;\r\n\r\nNo;Team Name;Pace\r\n1; Smith, Sons ;TRUE\r\n;;\r\n2;Búhos;\r\n".encode("utf-8-sig"),
        "Name\tTeam\tPACE\r\nAna\tSmith,\u00a0Sons\t1\r\nBen\tBúhos\r\n".encode("utf-16"),
        'name, pace,\r"Smith, Sons", y,\rname,pace,\rBúhos,,'.encode(),
    ],
)
def test_a_list_of_teams_reads_the_same_however_it_is_saved(content):
    assert [(team.name, team.pace) for team in read_teams(content)] == [("Smith, Sons", True), ("Búhos", None)]


def test_a_column_that_only_sounds_like_one_of_ours_is_ignored():
    assert [team.pace for team in read_teams(b"name,place\nKites,1\nOwls,2")] == [None, None]


def test_a_list_of_one_column_needs_no_quotes():
    assert [team.name for team in read_teams(b"Teams\n\nname\nSmith, Sons\nA;B")] == ["Smith, Sons", "A;B"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Kites\nOwls", "no column `name`. Put a line above"),
        (b"name\n", "it has no team"),
        (b"name,pace\n,\n", "it has no team"),
        (b"nameKitesOwls", "use --data-binary"),
        ("name\nBúhos".encode("cp1252"), "Save it as UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (b"name\nKites\n\nKITES", "line 4: 'KITES' is in line 2 too"),
        (b"name,pace\n,yes", "line 2: it has no name"),
        (b"name,pace\nSmith, Sons,yes", "line 2: it has more cells"),
        (b"name,format\nKites,contset", "line 2: .*Did you mean `contest`"),
        (b"name,formt\nKites,spec", "Did you mean `format`"),
        (b"name,Pacing\nKites,yes\nOwls", "Did you mean `pace`"),
        (b'name\n"Kites\nOwls', "Close its quotes"),
    ],
)
def test_a_mistake_in_a_list_suggests_its_fix(content, message):
    with pytest.raises(ValueError, match=message):
        read_teams(content)


@pytest.mark.parametrize("name", ["=1+1", "+7", "-a", "@x", "\uff1d1", "007", "1e5", "3/4", "TRUE", "Mar 1", "'Tis"])
def test_a_name_stays_text_in_a_spreadsheet_and_comes_back_as_it_was(name):
    assert (as_cell(name), as_cell("Marmots")) == (f"'{name}", "Marmots")
    assert read_teams(f"name\n{as_cell(name)}".encode())[0].name == name


def test_a_name_has_no_formula_for_a_spreadsheet_that_splits_at_semicolons():
    assert as_cell("A;=1+1; @x;B") == "A;'=1+1;' @x;B"
    assert read_teams(b"name\nA;'=1+1;' @x;B")[0].name == "A;=1+1; @x;B"

"""Reads the organiser's list of teams as spreadsheets save it, and writes CSV that they read as it is meant."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple, TypeVar, get_args

from games.magcarp.files import as_text, located, suggestion
from games.magcarp.scores import Format

T = TypeVar("T")
Rows = list[tuple[int, list[str]]]
"""Each has the number of its line, and its cells."""

# A sheet with a `team` column may have people in its `name` column, so the first of these that it has counts.
_NAME_HEADINGS = "team name", "team", "teams", "name", "names"
_OTHER_HEADINGS = "format", "pace", "token"
# With a tab first, a list of one column is not split at the commas in its names.
_DELIMITERS = "\t;,|"
_FORMATS: dict[str, Format] = {name: name for name in get_args(Format)}
_PACES = {"yes": True, "no": False, "true": True, "false": False, "y": True, "n": False, "1": True, "0": False}
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"""[-=+@'"(.,#%$€£¥₽\d] | (true|false)$ | (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]*\d""",
    re.IGNORECASE | re.VERBOSE,
)


class Listed(NamedTuple):
    line: int
    name: str
    format: Format | None
    pace: bool | None
    has_token: bool


def read_teams(content: bytes) -> list[Listed]:
    """Raises `ValueError`."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("it is a workbook. Save it as CSV UTF-8")
    text = as_text(content)
    if "\n" not in text.strip():
        advice = "Write one in each line below the headings. With curl, use --data-binary, since -d joins the lines"
        raise ValueError(f"it has no team. {advice}")
    headings, rows = _find_table(text)
    name_heading = next(heading for heading in _NAME_HEADINGS if heading in headings)
    for heading in name_heading, *_OTHER_HEADINGS:
        if headings.count(heading) > 1:
            raise ValueError(f"it has two columns `{heading}`. Keep one")
    _check_spelling("format", _FORMATS, headings, rows)
    _check_spelling("pace", _PACES, headings, rows)
    teams: dict[str, Listed] = {}
    for line, cells in rows:
        # A list that was copied from a chat may end with the fence of its code block.
        if "".join(cells) in ("", "```") or [_heading(cell) for cell in cells] == headings:
            continue
        with located(f"line {line}"):
            if any(cells[len(headings) :]):
                raise ValueError("it has more cells than there are headings. Put a name with a comma in quotes")
            team = _read_team(line, dict(zip(headings, cells, strict=False)), name_heading)
            if (first := teams.setdefault(name_key(team.name), team)) is not team:
                raise ValueError(f"{team.name!r} is in line {first.line} too. List each team once")
    if not teams:
        raise ValueError("it has no team. Write one in each line below the headings")
    return list(teams.values())


def name_key(name: str) -> str:
    """What two spellings of a team's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def _check_spelling(wanted: str, choices: Collection[str], headings: list[str], rows: Rows) -> None:
    """A column that has a similar heading and only such values was meant to be this one. `place` is not `pace`."""
    if wanted in headings:
        return
    for heading in get_close_matches(wanted, headings):
        column = headings.index(heading)
        values = {name_key(cells[column]) for _, cells in rows if len(cells) > column} - {""}
        if values and values <= set(choices):
            raise ValueError(f"it has a column `{heading}`. Did you mean `{wanted}`? If not, delete the column")


def _find_table(text: str) -> tuple[list[str], Rows]:
    """The headings, and the rows below them. A title may stand above, and may itself be `Teams`."""
    tables = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise ValueError(f"line {reader.line_num}: {error}. Save it as CSV UTF-8") from None
        for index, (_, cells) in enumerate(rows):
            if any(_heading(cell) in _NAME_HEADINGS for cell in cells):
                tables.append((index, cells, rows))
    if not tables:
        raise ValueError("it has no column `name`. Put a line above the teams that says name, or name,format,pace")

    def likeness(table: tuple[int, list[str], object]) -> tuple[int, bool, int]:
        index, cells, _ = table
        known = [heading for heading in map(_heading, cells) if heading in _NAME_HEADINGS + _OTHER_HEADINGS]
        return len(known), known != ["teams"], -index

    index, cells, rows = max(tables, key=likeness)
    return [_heading(cell) for cell in cells], rows[index + 1 :]


def _heading(cell: str) -> str:
    return name_key(cell.replace("_", " "))


def _read_team(line: int, row: dict[str, str], name_heading: str) -> Listed:
    name = row.get(name_heading, "")
    if not name:
        raise ValueError("it has no name. Give it one, or delete the line")
    if "\n" in name:
        raise ValueError(f"the name {name[:48]!r} goes over several lines. Close its quotes, or make it one line")
    name = ";".join(part[1:] if part[:1] == "'" and _needs_mark(part[1:]) else part for part in name.split(";"))
    form, pace = _chosen(row, "format", _FORMATS), _chosen(row, "pace", _PACES)
    return Listed(line, " ".join(name.split()), form, pace, bool(row.get("token")))


def _chosen(row: dict[str, str], heading: str, choices: dict[str, T]) -> T | None:
    typed = row.get(heading, "")
    if typed and name_key(typed) not in choices:
        raise ValueError(f"its {heading} is {typed[:40]!r}. {suggestion(typed, choices)}")
    return choices.get(name_key(typed))


def as_cell(name: str) -> str:
    """An apostrophe before it marks a name as text. In many countries a spreadsheet begins a cell at each `;` too."""
    return ";".join(f"'{part}" if _needs_mark(part) else part for part in name.split(";"))


def _needs_mark(name: str) -> bool:
    return _NOT_TEXT.match(unicodedata.normalize("NFKC", name).lstrip()) is not None


def write_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Its byte order mark tells a spreadsheet that it is UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig")

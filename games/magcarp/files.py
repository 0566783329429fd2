"""Reads the files that people write by hand. Each mistake is a `ValueError` that suggests its fix."""

import io
import json
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T", bound=msgspec.Struct)
Table = dict[str, Any]

_ID = re.compile(r"[a-z][a-z0-9_-]{0,39}")
# For a line that is no TOML, the advice of the first pattern that it has.
_SYNTAX_ADVICE = {
    "[\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb]": 'Use straight quotes: "like this"',
    "[\u202f\u200b]": "It has a space that does not break, as a word processor writes it. Type it again",
    "```": "Delete that line",
    r"(?i)=\s*(true|false|yes|no|on|off)\s*(#|$)": "Write true or false, in small letters",
    r"=\s*-?\d+,\d": "Write a number with a point and no commas, as in 0.5 or 9000",
    r"=\s*\d{4}-\d\d-\d\d": "Write a time with its seconds and zone, as in 2031-05-17T10:00:00Z",
    r"^\s*[\w-]+\s*:": "Write = between a key and its value",
    r"=\s*[^\W\d]": 'Put text in quotes: "like this"',
}


def as_text(content: bytes) -> str:
    """UTF-8 or UTF-16, with any line ends."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError:
        raise ValueError("it is not in UTF-8. Save it as UTF-8, or from a spreadsheet as CSV UTF-8") from None


@contextmanager
def located(where: object) -> Iterator[None]:
    """Have the mistakes that are found inside say where they are."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise ValueError(f"{where}: {error}") from None


def read_toml(path: Path) -> Table:
    """Its keys are in small letters, its spaces are plain ones, and a whole number is an `int` however written."""
    text = as_text(path.read_bytes()).replace("\u00a0", " ")
    try:
        document: Table = _plain(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
        advice = next((words for pattern, words in _SYNTAX_ADVICE.items() if re.search(pattern, line)), "")
        raise ValueError(f"{error}, in `{line.strip()[:80]}`. {advice}".strip()) from None
    return document


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        table = {key.lower(): _plain(item) for key, item in value.items()}
        if len(table) < len(value):
            twice = next(key for key in value if sum(other.lower() == key.lower() for other in value) > 1)
            raise ValueError(f"`{twice}` is there in two spellings. Keep one")
        return table
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def tables_of(document: Table, key: str, most: int) -> list[Table]:
    """Those under the headings `[[key]]`."""
    tables = document.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"begin each {key} with [[{key}]], in double brackets")
    if len(tables) > most:
        raise ValueError(f"it has {len(tables)} of [[{key}]], and the limit is {most}")
    return tables


def suggestion(typed: str, choices: Collection[str]) -> str:
    close = get_close_matches(typed.lower(), choices, 1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(choices)}"


def check_keys(table: Table, known: Collection[str], advice: Mapping[str, str]) -> None:
    """`advice` is for the wrong keys whose fix is not a similar one."""
    for key in table:
        if key not in known:
            raise ValueError(f"unknown field `{key}`. {advice.get(key) or suggestion(key, known)}")


def read_id(table: Table) -> str:
    if "id" not in table:
        raise ValueError('it has no id. Add a line such as id = "first"')
    typed = str(table["id"]).strip()
    if _ID.fullmatch(typed.lower()):
        return typed.lower()
    words = "-".join(re.findall(r"[a-z0-9]+", typed.lower()))[:34]
    fixed = words if _ID.fullmatch(words) else f"first-{words}".strip("-")
    rule = "an id is a letter, then up to 39 of a-z, 0-9, _ and -"
    raise ValueError(f'{rule}. Write id = "{fixed}" and name = "{typed}"')


def convert(table: Table, kind: type[T], *, words: Collection[str] = ()) -> T:
    """The values of the keys in `words` may be in any case."""
    lowered = {key: table[key].strip().lower() for key in words if isinstance(table.get(key), str)}
    try:
        return msgspec.convert(table | lowered, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error}{_advice_on_value(str(error), kind)}") from None


def _advice_on_value(complaint: str, kind: type[msgspec.Struct]) -> str:
    path = re.search(r"at `\$\.([\w.]+)", complaint)
    # A complaint of our own, such as that a minimum is above its maximum, is clear as it is.
    if path is None or not complaint.startswith(("Expected", "Invalid")):
        return ""
    wanted: Any = msgspec.inspect.type_info(kind)
    for key in path[1].split("."):
        wanted = next(field.type for field in wanted.fields if field.name == key)
    return f". Write {_described(wanted)}"


def _described(wanted: msgspec.inspect.Type) -> str:
    types = msgspec.inspect
    match wanted:
        case types.UnionType():
            return " or ".join(_described(each) for each in wanted.types if not isinstance(each, types.NoneType))
        case types.LiteralType():
            return " or ".join(f'"{value}"' for value in wanted.values)
        case types.IntType() | types.FloatType():
            number = "a whole number" if isinstance(wanted, types.IntType) else "a number"
            low = f"above {wanted.gt}" if wanted.ge is None else f"from {wanted.ge}"
            return f"{number} {low} up to {wanted.le}, without quotes"
        case types.BoolType():
            return "true or false, without quotes"
        case types.StrType():
            return "text in quotes" + (f", of up to {wanted.max_length} characters" if wanted.max_length else "")
        case types.ListType():
            return 'a list, as in ["one", "two"]'
        case _:
            return "a table, as in { key = 1 }"

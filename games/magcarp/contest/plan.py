"""What the contest file says, and reading it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from games.magcarp.files import Table, check_keys, convert, located, read_id, read_toml, suggestion, tables_of
from games.magcarp.scores import Format
from games.magcarp.worlds import Config, Description, Name, RunSeconds, WatchDelay, World, check_watch_delay, worlds_in

MAX_ROUNDS = 200
MANUAL = "manual"


class Round(msgspec.Struct, frozen=True):
    id: str
    name: Name
    world: str
    seconds: RunSeconds
    start: float | Literal["manual"] | None = None
    """In Unix seconds. With None it follows the round before it."""
    counts: bool = True
    watch_delay: WatchDelay = None


class Settings(msgspec.Struct, frozen=True):
    """The keys at the top of the file."""

    id: str
    name: Name
    description: Description = ""
    registration: Literal["open", "closed"] = "open"
    format: Format = "spec"
    pace: bool = False
    watch_delay: WatchDelay = None
    break_seconds: Annotated[int, Meta(ge=0, le=86_400)] = 60
    warm_up: str | None = None
    practice_worlds: list[str] = []


class Plan(msgspec.Struct, frozen=True):
    settings: Settings
    rounds: list[Round]
    worlds: dict[str, World]


_AT_THE_TOP = dict.fromkeys(Settings.__struct_fields__, "Move it to the top of the file, above the first [[heading]]")
_ADVICE_AT_THE_TOP = {
    "rounds": "Begin each round with [[round]]",
    "worlds": "Begin each world with [[world]]",
    "contest": "Remove the line [contest]. Its keys belong at the top of the file",
    "teams": "Import the teams with POST /api/operator/magcarp/teams",
    "title": "Write `name`",
    "pacing": "Write `pace`",
    **dict.fromkeys(("start", "seconds", "counts"), "Move it under a [[round]]"),
}
_ADVICE_IN_A_ROUND = {
    **_AT_THE_TOP,
    **dict.fromkeys(("config", *Config.__struct_fields__), "It belongs to a [[world]], whose id the round gives"),
    **dict.fromkeys(("length", "duration", "minutes", "end", "run_seconds"), "Give its length in `seconds`"),
}


def read_plan(path: Path, worlds: Mapping[str, World]) -> Plan:
    """The file's own worlds are added to these. Raises `ValueError`."""
    with located(path):
        document = read_toml(path)
        check_keys(document, [*Settings.__struct_fields__, "round", "world"], _ADVICE_AT_THE_TOP)
        all_worlds = {**worlds, **worlds_in(document, _AT_THE_TOP)}
        rounds: list[Round] = []
        for number, table in enumerate(tables_of(document, "round", MAX_ROUNDS), 1):
            with located(f"round {number} ({table.get('id', 'no id')})"):
                rounds.append(_read_round(table, all_worlds))
                if any(earlier.id == rounds[-1].id for earlier in rounds[:-1]):
                    raise ValueError("an earlier round has that id. Give each its own")
        if not rounds:
            raise ValueError("it has no round. Begin each with [[round]]")
        settings = _read_settings(document, all_worlds)
        _check_order(rounds, settings.break_seconds)
    return Plan(settings, rounds, all_worlds)


def _read_settings(document: Table, worlds: Mapping[str, World]) -> Settings:
    named = {"name": document.get("id"), **document, "id": read_id(document)}
    settings = convert(named, Settings, words=("registration", "format", "watch_delay"))
    return msgspec.structs.replace(
        settings,
        warm_up=None if settings.warm_up is None else _world_named(settings.warm_up, worlds).id,
        practice_worlds=[_world_named(typed, worlds).id for typed in settings.practice_worlds],
    )


def _read_round(table: Table, worlds: Mapping[str, World]) -> Round:
    check_keys(table, Round.__struct_fields__, _ADVICE_IN_A_ROUND)
    key = read_id(table)
    if "world" not in table:
        raise ValueError(f'it has no world. Add a line such as world = "{next(iter(worlds))}"')
    world = _world_named(str(table["world"]), worlds)
    defaults = {"name": key, "seconds": world.config.run_seconds}
    read = {"id": key, "world": world.id, "start": _read_start(table.get("start"))}
    checked = convert(defaults | table | read, Round, words=["watch_delay"])
    check_watch_delay(checked.watch_delay, world)
    return checked


def _world_named(typed: str, worlds: Mapping[str, World]) -> World:
    if (world := worlds.get(typed.strip().lower())) is None:
        raise ValueError(f"no world has the id {typed!r}. {suggestion(typed, worlds)}")
    return world


def _read_start(given: Any) -> float | str | None:
    if given is None:
        return None
    typed = str(given).strip()
    if typed.lower() == MANUAL:
        return MANUAL
    try:
        start = datetime.fromisoformat(typed.upper())
    except ValueError:
        raise ValueError(f'the start {typed} is no time. Write one as in 2031-05-17T10:00:00Z, or "manual"') from None
    if start.tzinfo is None:
        bare = start.isoformat()
        raise ValueError(f"the start has no time zone. Write {bare}Z for UTC, or its offset, as in {bare}+02:00")
    if not 2000 <= start.year < 3000:
        raise ValueError(f"the start is in the year {start.year}. Write one from 2000 to 2999")
    return start.timestamp()


def _check_order(rounds: list[Round], break_seconds: int) -> None:
    """As far as the file fixes their times, each round must be over before the next begins."""
    last: tuple[Round, float] | None = None
    is_timed = False
    for each in rounds:
        if isinstance(each.start, float):
            if last is not None and each.start < last[1]:
                raise ValueError(
                    f"round {each.id} starts before round {last[0].id} ends, at {stamp(last[1])}. "
                    "List the rounds in the order of their starts, and leave each its seconds"
                )
            last, is_timed = (each, each.start + each.seconds), True
        elif each.start == MANUAL:
            is_timed = False
        elif is_timed and last is not None:
            last = each, last[1] + break_seconds + each.seconds


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

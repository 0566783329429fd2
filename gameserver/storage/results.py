"""Stores how each match ended, and reads back the standings of a run."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, func, insert, select

from gameserver.game.host import Standing
from gameserver.game.plugin import Plugin
from gameserver.rooms.results import Result
from gameserver.storage import runs
from gameserver.storage.schema import matches, results

Paid = list[tuple[int, str, bytes]]
"""Each account whose profile changed, the game, and the new profile."""


def record(connection: Connection, room: int, plugin: Plugin, ended_at: float, result: Result) -> None:
    """Store a match and a row for each seat. A row that is not `settled` is owed, until a `Settler` pays it."""
    match = {
        "room": room,
        "game": plugin.name,
        "options": result.options.decode(),
        "public": result.public,
        "run": result.run,
        "seconds": result.seconds,
        "ended_at": ended_at,
        "code": result.code if plugin.realtime and result.run is None else None,
    }
    connection.execute(insert(matches), match)
    if result.run is not None:
        runs.add(connection, room, plugin.name, result.options, result.run)
    rows = [
        {
            "room": room,
            **msgspec.structs.asdict(standing),
            "seat": seat,
            "rewards": msgspec.json.encode(standing.rewards).decode(),
            "settled": not plugin.overrides("settle") or standing.account is None or standing.quit,
        }
        for seat, standing in enumerate(result.standings)
    ]
    if rows:
        connection.execute(insert(results), rows)


def last_runs(connection: Connection, games: Collection[str]) -> dict[str, int]:
    """By game, the number of the last finished run of its standing room."""
    return {
        game: connection.scalar(select(func.max(matches.c.run)).where(matches.c.game == game)) or 0 for game in games
    }


def read_standings(connection: Connection, game: str, run: int) -> list[Standing]:
    """In seat order, each under the name that it had in that run."""
    seats = select(*results.c["account", "name", "place", "rewards", "quit"])
    seats = seats.join(matches, matches.c.room == results.c.room)
    rows = connection.execute(seats.where(matches.c.game == game, matches.c.run == run).order_by(results.c.seat))
    return [Standing(row[0], row[1], row.place, msgspec.json.decode(row.rewards), row.quit) for row in rows]

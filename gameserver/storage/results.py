"""How matches ended, and paying out what each result owes exactly once."""

import logging
from collections.abc import Collection, Mapping
from functools import partial

import msgspec
from sqlalchemy import Connection, bindparam, false, func, insert, select, update
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.base import Game, Outcome
from gameserver.game.host import Run, Standing
from gameserver.game.plugin import Plugin
from gameserver.rooms.effects import Result
from gameserver.storage import profiles
from gameserver.storage.accounts import lock
from gameserver.storage.schema import accounts, matches, results

log = logging.getLogger(__name__)

Paid = list[tuple[int, str, bytes]]
"""Each account whose profile changed, the game, and the new profile."""

_OWED = (
    select(results, *matches.c["game", "options", "run", "seconds"])
    .join(matches, matches.c.room == results.c.room)
    .join(accounts, accounts.c.id == results.c.account)
    .where(results.c.settled == false())
    .order_by(matches.c.ended_at)
    .with_for_update(of=results)  # nodes that start together would each pay it
)
_SETTLE = (
    update(results).where(results.c.room == bindparam("of"), results.c.seat == bindparam("at")).values(settled=True)
)


def has_settle(plugin: Plugin) -> bool:
    return type(plugin.game).settle is not Game.settle


def record(connection: Connection, room: int, plugin: Plugin, at: float, result: Result) -> Paid:
    pays = has_settle(plugin)
    match = {"room": room, "game": plugin.name, "options": result.options.decode(), "public": result.public}
    connection.execute(insert(matches), match | {"run": result.run, "seconds": result.seconds, "ended_at": at})
    rows = [
        {
            "room": room,
            **msgspec.structs.asdict(standing),
            "seat": seat,
            "rewards": msgspec.json.encode(standing.rewards).decode(),
            "settled": not pays or standing.account is None or standing.quit,
        }
        for seat, standing in enumerate(result.standings)
    ]
    if rows:
        connection.execute(insert(results), rows)
    return settle(connection, {plugin.name: plugin}, room) if pays else []


def settle(connection: Connection, plugins: Mapping[str, Plugin], room: int | None = None) -> Paid:
    """Pay what one room, or every room, still owes. A row whose game raises stays owed."""
    paid: Paid = []
    owed = _OWED.where(matches.c.game.in_(plugins) if room is None else results.c.room == room)
    for row in connection.execute(owed).all():
        plugin = plugins[row.game]
        try:
            outcome = Outcome(
                row.place, msgspec.json.decode(row.rewards), row.seconds, plugin.options(row.options), row.run
            )
            lock(connection, [row.account])
            stored = profiles.read(connection, row.account, plugin.name)
            profile = profiles.apply_change(plugin, stored, partial(_pay, plugin, outcome))
            profiles.write(connection, row.account, plugin.name, profile, is_new=stored is None)
        except SQLAlchemyError:
            raise
        except Exception:
            log.exception("%s failed to settle a result, which is tried again at the next start", plugin.name)
            continue
        connection.execute(_SETTLE, {"of": row.room, "at": row.seat})
        paid.append((row.account, plugin.name, profile))
    return paid


def _pay(plugin: Plugin, outcome: Outcome, profile: object) -> None:
    plugin.game.settle(profile, outcome)


def last_runs(connection: Connection, games: Collection[str]) -> dict[str, int]:
    """By game, the number of the last finished run of its standing room."""
    return {
        game: connection.scalar(select(func.max(matches.c.run)).where(matches.c.game == game)) or 0 for game in games
    }


def read_runs(
    connection: Connection, plugin: Plugin, options: bytes | None, before: int | None, limit: int, offset: int
) -> tuple[int, list[Run]]:
    """How many finished runs there are, and a page of them, newest first."""
    chosen = [matches.c.game == plugin.name, matches.c.run.is_not(None)]
    chosen += [] if options is None else [matches.c.options == options.decode()]
    chosen += [] if before is None else [matches.c.run < before]
    total = connection.execute(select(func.count()).where(*chosen)).scalar_one()
    page = select(matches).where(*chosen).order_by(matches.c.run.desc()).limit(limit).offset(offset)
    runs = [
        Run(row.run, plugin.options(row.options), row.ended_at - row.seconds, row.ended_at)
        for row in connection.execute(page)
    ]
    return total, runs


def read_standings(connection: Connection, game: str, run: int) -> list[Standing]:
    """In seat order, each under its account's present name."""
    name = func.coalesce(accounts.c.name, results.c.name)
    seats = select(results.c.account, name, results.c.place, results.c.rewards, results.c.quit)
    seats = seats.join(matches, matches.c.room == results.c.room).outerjoin(
        accounts, accounts.c.id == results.c.account
    )
    rows = connection.execute(seats.where(matches.c.game == game, matches.c.run == run).order_by(results.c.seat))
    return [Standing(row[0], row[1], row.place, msgspec.json.decode(row.rewards), row.quit) for row in rows]

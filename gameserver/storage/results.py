"""How matches ended, and paying out what each result owes exactly once."""

import logging
from collections.abc import Mapping
from functools import partial

import msgspec
from sqlalchemy import Connection, false, insert, select, update
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.base import Game, Outcome
from gameserver.game.plugin import Plugin
from gameserver.rooms.effects import Result
from gameserver.storage import profiles
from gameserver.storage.schema import accounts, results

log = logging.getLogger(__name__)

Paid = list[tuple[int, str, bytes]]
"""Each account whose profile changed, the game, and the new profile."""


def record(connection: Connection, room: int, plugin: Plugin, at: float, result: Result) -> Paid:
    pays = type(plugin.game).settle is not Game.settle
    match = {"room": room, "game": plugin.name, "seconds": result.seconds, "ended_at": at}
    rows = [
        {
            **match,
            **msgspec.structs.asdict(standing),
            "seat": seat,
            "rewards": msgspec.json.encode(standing.rewards).decode(),
            "settled": not pays or standing.account is None or standing.quit,
        }
        for seat, standing in enumerate(result.standings)
    ]
    connection.execute(insert(results), rows)
    return settle(connection, {plugin.name: plugin}, room) if pays else []


def settle(connection: Connection, plugins: Mapping[str, Plugin], room: int | None = None) -> Paid:
    """Pay what one room, or every room, still owes. A row whose game raises stays owed."""
    owed = select(results).join(accounts, accounts.c.id == results.c.account).where(results.c.settled == false())
    owed = owed.where(results.c.game.in_(plugins) if room is None else results.c.room == room)
    paid: Paid = []
    for row in connection.execute(owed.order_by(results.c.ended_at)).all():
        plugin = plugins[row.game]
        outcome = Outcome(row.place, msgspec.json.decode(row.rewards), row.seconds)
        try:
            profile = profiles.change(connection, row.account, plugin, partial(_pay, plugin, outcome))
        except SQLAlchemyError:
            raise
        except Exception:
            log.exception("%s failed to settle a result, which is tried again at the next start", plugin.name)
            continue
        this = (results.c.room == row.room) & (results.c.seat == row.seat)
        connection.execute(update(results).where(this).values(settled=True))
        paid.append((row.account, plugin.name, profile))
    return paid


def _pay(plugin: Plugin, outcome: Outcome, profile: object) -> None:
    plugin.game.settle(profile, outcome)

"""The finished runs of standing rooms, numbered so that any page of them, and their count, costs one look-up."""

from sqlalchemy import Connection, insert, select

from gameserver.game.host import Run
from gameserver.game.plugin import Plugin
from gameserver.storage.schema import matches, run_lists

ALL_OPTIONS = ""


def add(connection: Connection, room: int, game: str, options: bytes, run: int) -> None:
    for key in (ALL_OPTIONS, options.decode()):
        position = _count(connection, game, key, None) + 1
        connection.execute(insert(run_lists).values(game=game, options=key, position=position, run=run, room=room))


def read_page(
    connection: Connection, plugin: Plugin, options: bytes | None, before: int | None, limit: int, offset: int
) -> tuple[int, list[Run]]:
    """How many finished runs there are, and a page of them, newest first."""
    key = ALL_OPTIONS if options is None else options.decode()
    total = _count(connection, plugin.name, key, before)
    page = (
        select(matches)
        .join(run_lists, run_lists.c.room == matches.c.room)
        .where(run_lists.c.game == plugin.name, run_lists.c.options == key, run_lists.c.position <= total - offset)
        .order_by(run_lists.c.position.desc())
        .limit(limit)
    )
    runs = [
        Run(row.run, plugin.options(row.options), row.ended_at - row.seconds, row.ended_at)
        for row in connection.execute(page)
    ]
    return total, runs


def _count(connection: Connection, game: str, options: str, before: int | None) -> int:
    """Runs finish in the order of their numbers, so the latest one's position is their count."""
    latest = select(run_lists.c.position).where(run_lists.c.game == game, run_lists.c.options == options)
    if before is not None:
        latest = latest.where(run_lists.c.run < before)
    return connection.scalar(latest.order_by(run_lists.c.run.desc(), run_lists.c.position.desc()).limit(1)) or 0

"""Finds the result of a realtime match by the code that its room had."""

import msgspec
from sqlalchemy import Connection, select

from gameserver.game.host import Standing
from gameserver.storage.schema import matches, results


def read(connection: Connection, game: str, code: str, account: int) -> list[Standing]:
    """In seat order, of the last such match that the account played. Codes are used again, so others do not count."""
    played = select(results.c.seat).where(results.c.room == matches.c.room, results.c.account == account).exists()
    with_code = select(matches.c.room).where(matches.c.code == code, matches.c.game == game, played)
    room = connection.scalar(with_code.order_by(matches.c.ended_at.desc()).limit(1))
    if room is None:
        return []
    rows = connection.execute(select(results).where(results.c.room == room).order_by(results.c.seat))
    return [Standing(row.account, row.name, row.place, msgspec.json.decode(row.rewards), row.quit) for row in rows]

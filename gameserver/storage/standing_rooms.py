"""What each game's standing room keeps from run to run. A change to the table needs a migration."""

from collections.abc import Collection

from sqlalchemy import Column, Connection, LargeBinary, Table, Text, delete, exists, insert, select

from gameserver.hub.batch import Batch, StandingRecord
from gameserver.storage import results
from gameserver.storage.rooms import IS_OPEN
from gameserver.storage.schema import metadata, rooms

table = Table(
    "standing_rooms",
    metadata,
    Column("game", Text, primary_key=True),
    Column("code", Text, nullable=False),
    Column("notes", LargeBinary),  # MessagePack, of the game's `Schedule`
)


def read(connection: Connection, games: Collection[str]) -> dict[str, StandingRecord]:
    """A record for each of these games. It has a code only if no open room does."""
    records = {game: StandingRecord(run) for game, run in results.last_runs(connection, games).items()}
    for row in connection.execute(select(table).where(table.c.game.in_(games))).all():
        in_use = connection.scalar(select(exists().where(rooms.c.code == row.code, IS_OPEN)))
        records[row.game].code, records[row.game].notes = None if in_use else row.code, row.notes
    return records


def write(connection: Connection, batch: Batch) -> None:
    for game, code, notes in batch.standing.values():
        connection.execute(delete(table).where(table.c.game == game))
        connection.execute(insert(table).values(game=game, code=code, notes=notes))

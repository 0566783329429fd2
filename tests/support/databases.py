"""Opens databases as a server does, and as another program would."""

from contextlib import asynccontextmanager, contextmanager

import pytest
from sqlalchemy import NullPool, create_engine

from gameserver.storage.database import Database
from gameserver.storage.engines import DatabaseError, read_url


@asynccontextmanager
async def opened(url, **how):
    database = Database(url, **how)
    try:
        await database.open()
        yield database
    finally:
        await database.close()


async def refusal(url, **how):
    """The message with which a server refuses that database."""
    with pytest.raises(DatabaseError) as error:
        async with opened(url, **how):
            pass
    return str(error.value)


@contextmanager
def connected(url):
    """A plain connection, whose work is committed at the end."""
    with create_engine(read_url(url), poolclass=NullPool).connect() as connection:
        yield connection
        connection.commit()


def rows(url, statement):
    with connected(url) as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def refuse_inserts(url, table, room):
    """Gives the statement that ends the refusals."""
    if url.startswith("sqlite"):
        action = "BEGIN SELECT RAISE(ABORT, 'not this one'); END"
    else:
        rows(url, "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not this one'; END $$")
        action = "EXECUTE FUNCTION refuse()"
    rows(url, f"CREATE TRIGGER refusing BEFORE INSERT ON {table} FOR EACH ROW WHEN (NEW.room = {room}) {action}")
    return "DROP TRIGGER refusing" + ("" if url.startswith("sqlite") else f" ON {table}")

"""The tables of tournaments. A change here needs a migration, as one in `schema.py` does."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text

from gameserver.storage.schema import COUNTER, metadata

tournaments = Table(
    "tournaments",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("name", Text, nullable=False),
    Column("game", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("options", Text, nullable=False),  # JSON
    Column("wait_seconds", Double, nullable=False),
    Column("phase", Text, nullable=False),
    Column("round", Integer, nullable=False),
    Column("last_round", Integer),
    Column("delay", Text),
    # Every transaction that changes a tournament's rows adds to this first, and so holds the lock of this row.
    Column("revision", BigInteger, nullable=False),
    Index("tournaments_by_phase", "phase", "id"),
    sqlite_autoincrement=True,
)

# An entrant outlives its account, as its results do.
entrants = Table(
    "entrants",
    metadata,
    Column("tournament", BigInteger, ForeignKey("tournaments.id", ondelete="CASCADE"), primary_key=True),
    Column("account", BigInteger, primary_key=True),
    Column("name", Text, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("loadout", Text),  # JSON
    Index("entrants_by_account", "account", "tournament"),
)

pairings = Table(
    "pairings",
    metadata,
    Column("tournament", BigInteger, ForeignKey("tournaments.id", ondelete="CASCADE"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("board", Integer, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("first", BigInteger, nullable=False),
    Column("second", BigInteger),
    Column("ending", Text),
    Column("winner", BigInteger),
    Column("room", BigInteger),
    Column("code", Text),
    Column("key", Text, nullable=False),  # under which its room is arranged
    # `waiting` for a room, `playing` in one, `closing` if decided while that goes on, and at last null.
    Column("state", Text),
    Index("pairings_by_key", "key", unique=True),
    Index("pairings_by_state", "state", "tournament"),
)

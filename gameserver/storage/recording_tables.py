"""The tables of recordings. Times are Unix seconds. A change here needs a migration, as one in `schema.py` does."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gameserver.storage.schema import metadata

recordings = Table(
    "recordings",
    metadata,
    Column("room", BigInteger, primary_key=True, autoincrement=False),
    Column("game", Text, nullable=False),
    Column("run", Integer),  # its number, for a run of a standing room
    Column("public", Boolean, nullable=False),
    Column("tick_seconds", Double, nullable=False),
    Column("last_tick", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),  # the bytes of its pieces
    Column("written_at", Double, nullable=False),
    Column("players", Text),  # JSON; null until the match is over
    Index("recordings_by_run", "game", "run"),
    Index("recordings_by_age", "public", "written_at"),
)

# A part begins with a whole frame, which is in the piece whose `tick` is its `part`.
recording_pieces = Table(
    "recording_pieces",
    metadata,
    Column("room", BigInteger, ForeignKey("recordings.room", ondelete="CASCADE"), primary_key=True),
    Column("part", BigInteger, primary_key=True),
    Column("tick", BigInteger, primary_key=True),
    Column("frames", LargeBinary, nullable=False),  # lines of JSON, as `gzip_pieces.deflate` gives them
)

# A finished recording has a row for each list that shows it, so a page of any list is one range of the primary key.
recording_lists = Table(
    "recording_lists",
    metadata,
    Column("viewer", BigInteger, primary_key=True),  # an account, `replays.PUBLIC` or `replays.OPERATOR`
    Column("game", Text, primary_key=True),
    Column("ended_at", Double, primary_key=True),
    Column("room", BigInteger, ForeignKey("recordings.room", ondelete="CASCADE"), primary_key=True),
    Index("recording_lists_by_room", "room"),
)

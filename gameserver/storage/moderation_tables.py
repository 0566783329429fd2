"""The tables of moderation. Times are Unix seconds. A change here needs a migration, as one in `schema.py` does."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from gameserver.storage.schema import COUNTER, metadata

# The name by which the operator finds each account. `accounts` has no index of guests' names.
account_names = Table(
    "account_names",
    metadata,
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    # It is bytes, so that the names with one beginning are one range of the index under any collation.
    Column("folded", LargeBinary, nullable=False),
    Index("account_names_in_order", "folded", "account"),
)

# Mutes and bans. A row whose end has passed has no effect, and is purged later.
sanctions = Table(
    "sanctions",
    metadata,
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
    Column("kind", Text, primary_key=True),  # `mute` or `ban`
    Column("reason", Text, nullable=False),
    Column("since", Double, nullable=False),
    Column("ends_at", Double),  # null if it has no end
    Index("sanctions_by_age", "kind", "since"),
    Index("sanctions_by_end", "ends_at"),
)

# A report outlives both accounts, or deleting one's account would delete what was said of it.
reports = Table(
    "reports",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("made_at", Double, nullable=False),
    Column("reporter", BigInteger, nullable=False),
    Column("reporter_name", Text, nullable=False),
    Column("reported", BigInteger, nullable=False),
    Column("reported_name", Text, nullable=False),
    Column("room", Text, nullable=False),  # its code
    Column("game", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("chat", Text, nullable=False),  # JSON
    Column("state", Text, nullable=False),  # `open` or `closed`
    Column("note", Text, nullable=False),  # the operator's, on closing it
    Index("reports_by_state", "state", "id"),
    Index("reports_by_reporter", "reporter", "state"),
    Index("reports_by_reported", "reported", "id"),
    Index("reports_by_age", "made_at"),
    sqlite_autoincrement=True,
)

# Its one row, if it has one, is what the operator last told everybody.
announcement = Table(
    "announcement",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
    Column("since", Double, nullable=False),
    Column("ends_at", Double, nullable=False),
)

operator_log = Table(
    "operator_log",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("made_at", Double, nullable=False),
    Column("address", Text, nullable=False),
    Column("action", Text, nullable=False),  # the method and the path
    Column("details", Text, nullable=False),  # JSON
    Column("outcome", Text),  # `done`, or the code of the refusal; null until the action has ended
    Index("operator_log_by_age", "made_at"),
    sqlite_autoincrement=True,
)

"""Format 1: accounts, tokens, profiles, rooms, their journals, matches, results, ratings, and the leases of nodes."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text),
        sa.Column("email", sa.Text),
        sa.Column("email_key", sa.Text),
        sa.Column("password_hash", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("banned_at", sa.Double),
        sa.Index("accounts_by_ban", "banned_at"),
        sa.Index("accounts_by_name", "name_key", unique=True),
        sa.Index("accounts_by_email", "email_key", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("account", sa.BigInteger, sa.ForeignKey("accounts.id", ondelete="CASCADE"), nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Index("tokens_by_account", "account"),
        sa.Index("tokens_by_expiry", "expires_at"),
    )
    op.create_table(
        "profiles",
        sa.Column("account", sa.BigInteger, sa.ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("game", sa.Text, primary_key=True),
        sa.Column("data", sa.Text, nullable=False),
    )
    op.create_table(
        "rooms",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("game", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("opening", sa.LargeBinary),
        sa.Column("opening_seq", sa.Integer),
        sa.Column("snapshot", sa.LargeBinary, nullable=False),
        sa.Column("snapshot_seq", sa.Integer, nullable=False),
        sa.Column("saved_at", sa.Double, nullable=False),
        sa.Column("aside_since", sa.Double),
        sa.Column("closed_at", sa.Double),
        sa.Index("rooms_by_closing", "closed_at"),
        sa.Index("rooms_by_code", "code"),
    )
    op.create_table(
        "journal",
        sa.Column("room", sa.BigInteger, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("entry", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "daybook",
        sa.Column("first", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("entries", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "matches",
        sa.Column("room", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("game", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("public", sa.Boolean, nullable=False),
        sa.Column("run", sa.Integer),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("ended_at", sa.Double, nullable=False),
        sa.Index("matches_by_run", "game", "run"),
        sa.Index("matches_by_end", "ended_at"),
    )
    op.create_table(
        "results",
        sa.Column("room", sa.BigInteger, primary_key=True),
        sa.Column("seat", sa.Integer, primary_key=True),
        sa.Column("account", sa.BigInteger),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("rewards", sa.Text, nullable=False),
        sa.Column("quit", sa.Boolean, nullable=False),
        sa.Column("settled", sa.Boolean, nullable=False),
        sa.Index("results_by_settling", "settled"),
        sa.Index("results_by_account", "account"),
    )
    op.create_table(
        "ratings",
        sa.Column("account", sa.BigInteger, sa.ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("game", sa.Text, primary_key=True),
        sa.Column("mu", sa.Double, nullable=False),
        sa.Column("sigma", sa.Double, nullable=False),
        sa.Column("rating", sa.Double, nullable=False),
        sa.Column("games", sa.Integer, nullable=False),
        sa.Column("wins", sa.Integer, nullable=False),
        sa.Index("ratings_by_rank", "game", "rating"),
    )
    op.create_table(
        "nodes",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("beat", sa.BigInteger, nullable=False),
        sa.Column("about", sa.LargeBinary),
    )
    op.create_table(
        "commits",
        sa.Column(
            "node", sa.BigInteger, sa.ForeignKey("nodes.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("batch", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "claims",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("node", sa.BigInteger, sa.ForeignKey("nodes.id", ondelete="SET NULL")),
        sa.Column("taking", sa.BigInteger),
        sa.Index("claims_by_node", "node", "taking"),
    )
    op.create_table(
        "notices",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("node", sa.BigInteger, nullable=False),
        sa.Column("account", sa.BigInteger, nullable=False),
        sa.Index("notices_by_node", "node"),
    )

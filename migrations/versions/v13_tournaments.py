"""Format 13: tournaments, their entrants and their pairings."""

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"


def upgrade() -> None:
    op.create_table(
        "tournaments",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("game", sa.Text, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("wait_seconds", sa.Double, nullable=False),
        sa.Column("phase", sa.Text, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("last_round", sa.Integer),
        sa.Column("delay", sa.Text),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="tournaments_pkey"),
        sqlite_autoincrement=True,
    )
    op.create_index("tournaments_by_phase", "tournaments", ["phase", "id"])
    op.create_table(
        "entrants",
        sa.Column("tournament", sa.BigInteger, _owner("entrants")),
        sa.Column("account", sa.BigInteger),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("seed", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("loadout", sa.Text),
        sa.PrimaryKeyConstraint("tournament", "account", name="entrants_pkey"),
    )
    op.create_index("entrants_by_account", "entrants", ["account", "tournament"])
    op.create_table(
        "pairings",
        sa.Column("tournament", sa.BigInteger, _owner("pairings")),
        sa.Column("round", sa.Integer),
        sa.Column("board", sa.Integer),
        sa.Column("attempt", sa.Integer),
        sa.Column("first", sa.BigInteger, nullable=False),
        sa.Column("second", sa.BigInteger),
        sa.Column("ending", sa.Text),
        sa.Column("winner", sa.BigInteger),
        sa.Column("room", sa.BigInteger),
        sa.Column("code", sa.Text),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("state", sa.Text),
        sa.PrimaryKeyConstraint("tournament", "round", "board", "attempt", name="pairings_pkey"),
    )
    op.create_index("pairings_by_key", "pairings", ["key"], unique=True)
    op.create_index("pairings_by_state", "pairings", ["state", "tournament"])


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey("tournaments.id", ondelete="CASCADE", name=f"{table}_tournament_fkey")

"""Format 5: the phase of a sleeping room, and the last documents that players have yet to fetch."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

# Only turn rooms sleep, and each of those stores an opening as its match begins.
_FILL_IN_PHASES = """
    UPDATE rooms SET phase = CASE
        WHEN EXISTS (SELECT 1 FROM matches WHERE matches.room = rooms.id) THEN 'finished'
        WHEN opening IS NOT NULL THEN 'playing'
        ELSE 'lobby' END
    WHERE closed_at IS NULL AND wake_at IS NOT NULL
"""


def upgrade() -> None:
    op.add_column("rooms", sa.Column("phase", sa.Text))
    op.execute(_FILL_IN_PHASES)
    op.create_table(
        "farewells",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("account", sa.BigInteger, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("document", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("farewells_by_account", "farewells", ["account", "id"])
    op.create_index("farewells_by_age", "farewells", ["made_at"])

"""Format 4: the stakes that have left a profile and have not gone back yet."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "stakes",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("account", sa.BigInteger, nullable=False),
        sa.Column("game", sa.Text, nullable=False),
        sa.Column("amount", sa.BigInteger, nullable=False),
        sa.Column("node", sa.BigInteger),
        sa.Column("room", sa.BigInteger),
        sa.Column("due_at", sa.Double),
        sa.Column("failures", sa.Integer, nullable=False),
    )
    for name, columns, which in (
        ("unclaimed_stakes", ["node"], sa.text("node IS NOT NULL")),
        ("held_stakes", ["room"], sa.text("room IS NOT NULL")),
        ("owed_stakes", ["game", "due_at"], sa.text("due_at IS NOT NULL")),
    ):
        op.create_index(name, "stakes", columns, sqlite_where=which, postgresql_where=which)

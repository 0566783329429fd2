"""Format 11: the code of each standing room, and the notes of its schedule."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"


def upgrade() -> None:
    op.create_table(
        "standing_rooms",
        sa.Column("game", sa.Text),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("notes", sa.LargeBinary),
        sa.PrimaryKeyConstraint("game", name="standing_rooms_pkey"),
    )

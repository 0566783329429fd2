"""Format 12: recordings of realtime matches."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"


def upgrade() -> None:
    op.create_table(
        "recordings",
        sa.Column("room", sa.BigInteger, autoincrement=False),
        sa.Column("game", sa.Text, nullable=False),
        sa.Column("run", sa.Integer),
        sa.Column("public", sa.Boolean, nullable=False),
        sa.Column("tick_seconds", sa.Double, nullable=False),
        sa.Column("last_tick", sa.BigInteger, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("written_at", sa.Double, nullable=False),
        sa.Column("players", sa.Text),
        sa.PrimaryKeyConstraint("room", name="recordings_pkey"),
    )
    op.create_index("recordings_by_run", "recordings", ["game", "run"])
    op.create_index("recordings_by_age", "recordings", ["public", "written_at"])
    op.create_table(
        "recording_pieces",
        sa.Column("room", sa.BigInteger, _recording("recording_pieces_room_fkey")),
        sa.Column("part", sa.BigInteger),
        sa.Column("tick", sa.BigInteger),
        sa.Column("frames", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("room", "part", "tick", name="recording_pieces_pkey"),
    )
    op.create_table(
        "recording_lists",
        sa.Column("viewer", sa.BigInteger),
        sa.Column("game", sa.Text),
        sa.Column("ended_at", sa.Double),
        sa.Column("room", sa.BigInteger, _recording("recording_lists_room_fkey")),
        sa.PrimaryKeyConstraint("viewer", "game", "ended_at", "room", name="recording_lists_pkey"),
    )
    op.create_index("recording_lists_by_room", "recording_lists", ["room"])


def _recording(name: str) -> sa.ForeignKey:
    return sa.ForeignKey("recordings.room", ondelete="CASCADE", name=name)

"""Format 9: webhooks, the keys of arranged rooms, the operator's edits of profiles, and why a room is set aside."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"


def upgrade() -> None:
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("give_up_at", sa.Double, nullable=False),
        sa.Column("given_up", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("failure", sa.Text),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="webhooks_pkey"),
    )
    op.create_index("webhooks_by_due_time", "webhooks", ["given_up", "due_at"])
    op.create_index("webhooks_by_age", "webhooks", ["given_up", "made_at"])
    op.create_table(
        "room_keys",
        sa.Column("key", sa.Text),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("room", sa.BigInteger, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("key", name="room_keys_pkey"),
    )
    op.create_index("room_keys_by_age", "room_keys", ["made_at"])
    owner = sa.ForeignKey("accounts.id", ondelete="CASCADE", name="profile_edits_account_fkey")
    op.create_table(
        "profile_edits",
        sa.Column("account", sa.BigInteger, owner),
        sa.Column("game", sa.Text),
        sa.Column("edits", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("account", "game", name="profile_edits_pkey"),
    )
    op.add_column("rooms", sa.Column("aside_cause", sa.Text))
    is_aside = sa.text("aside_since IS NOT NULL AND closed_at IS NULL")
    op.create_index("rooms_set_aside", "rooms", ["aside_since"], sqlite_where=is_aside, postgresql_where=is_aside)

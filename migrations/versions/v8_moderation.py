"""Format 8: moderation."""

revision = "8"
down_revision = "7"


def upgrade() -> None:
    pass

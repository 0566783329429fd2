"""Format 9: webhooks."""

revision = "9"
down_revision = "8"


def upgrade() -> None:
    pass

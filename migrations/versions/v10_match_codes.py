"""Format 10: a realtime match keeps the code of its room, by which its players ask for the result."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"


def upgrade() -> None:
    op.add_column("matches", sa.Column("code", sa.Text))
    has_code = sa.text("code IS NOT NULL")
    columns = ["code", "game", "ended_at"]
    op.create_index("matches_by_code", "matches", columns, sqlite_where=has_code, postgresql_where=has_code)

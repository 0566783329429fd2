"""Format 3: ratings count draws and losses beside wins."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    for name in ("draws", "losses"):
        op.add_column("ratings", sa.Column(name, sa.Integer, nullable=False, server_default="0"))

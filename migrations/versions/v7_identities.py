"""Format 7: the accounts that sign in with a JWT."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    owner = sa.ForeignKey("accounts.id", ondelete="CASCADE", name="identities_account_fkey")
    op.create_table(
        "identities",
        sa.Column("account", sa.BigInteger, owner, autoincrement=False),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("claimed_name", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("account", name="identities_pkey"),
    )
    op.create_index("identities_by_subject", "identities", ["subject", "issuer"], unique=True)

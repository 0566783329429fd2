"""Format 8: mutes and bans with a reason and an end, reports, the announcement and the log of operators' actions."""

import sqlalchemy as sa
from alembic import op

from gameserver.storage.accounts import folded_name

revision = "8"
down_revision = "7"

_COUNTER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_PAGE = sa.text("SELECT id, name FROM accounts WHERE id > :after ORDER BY id LIMIT 5000")
_ADD_NAME = sa.text("INSERT INTO account_names (account, folded) VALUES (:account, :folded)")
_COPY_BANS = """
    INSERT INTO sanctions (account, kind, reason, since)
    SELECT id, 'ban', '', banned_at FROM accounts WHERE banned_at IS NOT NULL
"""


def upgrade() -> None:
    _add_names()
    _add_sanctions()
    _add_reports()
    op.create_table(
        "announcement",
        sa.Column("id", sa.Integer, autoincrement=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("ends_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="announcement_pkey"),
    )
    op.create_table(
        "operator_log",
        sa.Column("id", _COUNTER, primary_key=True),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_index("operator_log_by_age", "operator_log", ["made_at"])


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey("accounts.id", ondelete="CASCADE", name=f"{table}_account_fkey")


def _add_names() -> None:
    op.create_table(
        "account_names",
        sa.Column("account", sa.BigInteger, _owner("account_names"), autoincrement=False),
        sa.Column("folded", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("account", name="account_names_pkey"),
    )
    connection, after = op.get_bind(), 0
    while page := connection.execute(_PAGE, {"after": after}).all():
        connection.execute(_ADD_NAME, [{"account": row.id, "folded": folded_name(row.name)} for row in page])
        after = page[-1].id
    op.create_index("account_names_in_order", "account_names", ["folded", "account"])


def _add_sanctions() -> None:
    op.create_table(
        "sanctions",
        sa.Column("account", sa.BigInteger, _owner("sanctions")),
        sa.Column("kind", sa.Text),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("ends_at", sa.Double),
        sa.PrimaryKeyConstraint("account", "kind", name="sanctions_pkey"),
    )
    op.create_index("sanctions_by_age", "sanctions", ["kind", "since"])
    op.create_index("sanctions_by_end", "sanctions", ["ends_at"])
    op.execute(_COPY_BANS)


def _add_reports() -> None:
    op.create_table(
        "reports",
        sa.Column("id", _COUNTER, primary_key=True),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("reporter", sa.BigInteger, nullable=False),
        sa.Column("reporter_name", sa.Text, nullable=False),
        sa.Column("reported", sa.BigInteger, nullable=False),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("reported_name", "room", "game", "reason", "chat", "state", "note")
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("reports_by_state", "reports", ["state", "id"])
    op.create_index("reports_by_reporter", "reports", ["reporter", "state"])
    op.create_index("reports_by_reported", "reports", ["reported", "id"])
    op.create_index("reports_by_age", "reports", ["made_at"])

"""Format 6: how each account's name looks, and one order for players with the same rating."""

import sqlalchemy as sa
from alembic import op

from gameserver.storage.accounts import look_key_of

revision = "6"
down_revision = "5"

_PAGE = sa.text("SELECT id, name FROM accounts WHERE id > :after AND name_key IS NOT NULL ORDER BY id LIMIT 5000")
_SET_LOOK = sa.text("UPDATE accounts SET look_key = :look WHERE id = :id")
_NUMBER_LOOK_ALIKES = """
    UPDATE accounts SET look_number = id
    WHERE look_key IN (SELECT look_key FROM accounts WHERE look_key IS NOT NULL GROUP BY look_key HAVING count(*) > 1)
"""


def upgrade() -> None:
    op.add_column("accounts", sa.Column("look_key", sa.LargeBinary))
    op.add_column("accounts", sa.Column("look_number", sa.BigInteger, nullable=False, server_default="0"))
    connection, after = op.get_bind(), 0
    while page := connection.execute(_PAGE, {"after": after}).all():
        connection.execute(_SET_LOOK, [{"id": row.id, "look": look_key_of(row.name)} for row in page])
        after = page[-1].id
    op.execute(_NUMBER_LOOK_ALIKES)
    op.create_index("accounts_by_look", "accounts", ["look_key", "look_number"], unique=True)

    op.drop_index("ratings_by_rank", "ratings")
    op.create_index("ratings_by_rank", "ratings", ["game", "rating", "account"])

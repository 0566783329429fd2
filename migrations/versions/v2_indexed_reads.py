"""Format 2: sleeping rooms, stored seats, outages, the lists of replays, and an index for every read."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

# In `replay_lists`, viewer 0 is the public and -1 the operator. The game '' stands for all games.
_LIST_MATCHES = """
    INSERT INTO replay_lists (viewer, game, ended_at, room)
    SELECT viewers.viewer, CASE WHEN scopes.all_games = 1 THEN '' ELSE matches.game END, matches.ended_at, matches.room
    FROM matches
    JOIN rooms ON rooms.id = matches.room
    CROSS JOIN (SELECT 0 AS viewer UNION ALL SELECT -1) AS viewers
    CROSS JOIN (SELECT 0 AS all_games UNION ALL SELECT 1) AS scopes
    WHERE rooms.opening IS NOT NULL AND (matches.public OR viewers.viewer = -1) {and_which}
"""
# One account can have had two seats in a match.
_LIST_RESULTS = """
    INSERT INTO replay_lists (viewer, game, ended_at, room)
    SELECT results.account, CASE WHEN scopes.all_games = 1 THEN '' ELSE matches.game END, matches.ended_at, matches.room
    FROM results
    JOIN matches ON matches.room = results.room
    JOIN rooms ON rooms.id = results.room
    CROSS JOIN (SELECT 0 AS all_games UNION ALL SELECT 1) AS scopes
    WHERE rooms.opening IS NOT NULL AND results.account IS NOT NULL {and_which}
    ON CONFLICT DO NOTHING
"""


def upgrade() -> None:
    _add_sleep()
    _add_outages()
    _add_replay_lists()
    _add_run_lists()
    op.drop_index("matches_by_end", "matches")
    op.drop_index("results_by_account", "results")
    op.create_index("profiles_by_game", "profiles", ["game", "account"])
    _mark_signed_out_guests()


def _add_sleep() -> None:
    """Every room of format 1 counts as awake, so it is loaded at the next start, which stores its seats."""
    op.add_column("rooms", sa.Column("slept_at", sa.Double))
    op.add_column("rooms", sa.Column("wake_at", sa.Double))
    op.drop_index("rooms_by_closing", "rooms")
    for name, columns, which in (
        ("closed_rooms", ["closed_at"], sa.text("closed_at IS NOT NULL")),
        ("open_rooms", ["wake_at", "game", "code", "closed_at"], sa.text("closed_at IS NULL")),
    ):
        op.create_index(name, "rooms", columns, sqlite_where=which, postgresql_where=which)
    op.create_table(
        "seats",
        sa.Column("account", sa.BigInteger, primary_key=True),
        sa.Column("room", sa.BigInteger, primary_key=True),
        sa.Column("cut_off", sa.Boolean, nullable=False),
        sa.Column("to_act", sa.Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("seats_by_room", "seats", ["room"])


def _add_outages() -> None:
    op.add_column("nodes", sa.Column("alive_at", sa.Double))
    op.add_column("claims", sa.Column("stopped_at", sa.Double))
    op.create_table(
        "uptime",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("measured_at", sa.Double),
        sa.Column("alive_at", sa.Double),
    )
    # Format 1 has no sign of life. Its latest write stands in, so that a wrong clock is noticed at the first start too.
    writes = "SELECT max(saved_at) AS at FROM rooms UNION ALL SELECT max(created_at) FROM accounts"
    op.execute(f"INSERT INTO uptime (id, seconds, measured_at) SELECT 1, 0, max(at) FROM ({writes}) AS writes")
    op.create_table(
        "outages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("uptime", sa.Double, nullable=False),
        sa.Column("began_at", sa.Double, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )
    op.create_index("outages_by_uptime", "outages", ["uptime"])


def _add_replay_lists() -> None:
    op.create_table(
        "replay_lists",
        sa.Column("viewer", sa.BigInteger, primary_key=True),
        sa.Column("game", sa.Text, primary_key=True),
        sa.Column("ended_at", sa.Double, primary_key=True),
        sa.Column("room", sa.BigInteger, sa.ForeignKey("rooms.id", ondelete="CASCADE"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.execute(_LIST_MATCHES.format(and_which=""))
    op.execute(_LIST_RESULTS.format(and_which=""))
    op.create_index("replay_lists_by_room", "replay_lists", ["room"])
    _after_insert("matches", "list_match", _LIST_MATCHES.format(and_which="AND matches.room = NEW.room"))
    new_result = "AND results.room = NEW.room AND results.seat = NEW.seat"
    _after_insert("results", "list_result", _LIST_RESULTS.format(and_which=new_result))


def _add_run_lists() -> None:
    op.create_table(
        "run_lists",
        sa.Column("game", sa.Text, primary_key=True),
        sa.Column("options", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("run", sa.Integer, nullable=False),
        sa.Column("room", sa.BigInteger, nullable=False),
    )
    for options, lists in (("''", "game"), ("options", "game, options")):
        position = f"row_number() OVER (PARTITION BY {lists} ORDER BY run)"
        op.execute(
            f"INSERT INTO run_lists SELECT game, {options}, {position}, run, room FROM matches WHERE run IS NOT NULL"
        )
    op.create_index("run_lists_by_run", "run_lists", ["game", "options", "run", "position"])


def _after_insert(table: str, name: str, statement: str) -> None:
    trigger = f"CREATE TRIGGER {name} AFTER INSERT ON {table} FOR EACH ROW"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN {statement}; END")
    else:
        body = f"BEGIN {statement}; RETURN NULL; END"
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$")
        op.execute(f"{trigger} EXECUTE FUNCTION {name}()")


def _mark_signed_out_guests() -> None:
    """The purge now finds guests by their expired tokens, so give one to each guest who has no token left."""
    connection = op.get_bind()
    signed_out = (
        "SELECT id FROM accounts WHERE email_key IS NULL AND NOT EXISTS (SELECT 1 FROM tokens WHERE account = id)"
    )
    add_token = sa.text("INSERT INTO tokens (digest, account, expires_at) VALUES (:digest, :account, 0)")
    for account in connection.scalars(sa.text(signed_out)).all():
        connection.execute(add_token, {"digest": secrets.token_bytes(32), "account": account})

"""The tables. Times are Unix seconds. A change here needs a migration, and a test checks that the two agree."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

# A later migration needs a constraint's name to change it. These are the names that PostgreSQL would choose.
NAMING_CONVENTION = {
    "pk": "%(table_name)s_pkey",
    "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
    "uq": "%(table_name)s_%(column_0_N_name)s_key",
    "ck": "%(table_name)s_%(constraint_name)s_check",
    "ix": "%(table_name)s_%(column_0_N_name)s_idx",
}

metadata = MetaData(naming_convention=NAMING_CONVENTION)

# SQLite numbers rows by itself only in a column of the type INTEGER.
COUNTER = BigInteger().with_variant(Integer, "sqlite")

accounts = Table(
    "accounts",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("name", Text, nullable=False),
    # The two keys are the case-folded name and address. Both are null for a guest.
    Column("name_key", Text),
    Column("email", Text),
    Column("email_key", Text),
    Column("password_hash", Text),
    Column("created_at", Double, nullable=False),
    Column("banned_at", Double),
    Column("look_key", LargeBinary),  # a digest of how the name looks, or null for a guest
    # It is 0, except among accounts whose names looked alike before that was refused. There it is the account's id.
    Column("look_number", BigInteger, nullable=False, server_default="0"),
    Index("accounts_by_look", "look_key", "look_number", unique=True),
    Index("accounts_by_ban", "banned_at"),
    Index("accounts_by_name", "name_key", unique=True),
    Index("accounts_by_email", "email_key", unique=True),
    # Rooms and results outlive accounts, so an id must never be used twice.
    sqlite_autoincrement=True,
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), nullable=False),
    Column("expires_at", Double, nullable=False),
    Index("tokens_by_account", "account"),
    Index("tokens_by_expiry", "expires_at"),
)

# The accounts that sign in with another service's JWT.
identities = Table(
    "identities",
    metadata,
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("issuer", Text, nullable=False),
    Column("subject", Text, nullable=False),  # the token's `sub`
    Column("claimed_name", Text, nullable=False),  # its `name` at the last sign-in that had one
    Index("identities_by_subject", "subject", "issuer", unique=True),
)

profiles = Table(
    "profiles",
    metadata,
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
    Column("game", Text, primary_key=True),
    Column("data", Text, nullable=False),  # JSON
    Index("profiles_by_game", "game", "account"),
)

# How often the operator has changed each profile, if ever.
profile_edits = Table(
    "profile_edits",
    metadata,
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
    Column("game", Text, primary_key=True),
    Column("edits", BigInteger, nullable=False),
)

_OPEN, _CLOSED = text("closed_at IS NULL"), text("closed_at IS NOT NULL")
_ASIDE = text("aside_since IS NOT NULL AND closed_at IS NULL")

rooms = Table(
    "rooms",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("code", Text, nullable=False),
    Column("game", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("opening", LargeBinary),  # the snapshot as a turn match began, from which it replays
    Column("opening_seq", Integer),
    Column("snapshot", LargeBinary, nullable=False),
    Column("snapshot_seq", Integer, nullable=False),
    Column("saved_at", Double, nullable=False),
    Column("aside_since", Double),
    Column("closed_at", Double),
    # These two are set while the room is asleep. They are in seconds of `uptime`, so an outage wakes no room early.
    Column("slept_at", Double),
    Column("wake_at", Double),
    Column("phase", Text),  # as it last fell asleep
    Column("aside_cause", Text),
    Index("rooms_set_aside", "aside_since", sqlite_where=_ASIDE, postgresql_where=_ASIDE),
    Index("closed_rooms", "closed_at", sqlite_where=_CLOSED, postgresql_where=_CLOSED),
    # It has all that is needed to count rooms and list their codes, so that SQLite reads no snapshot for those.
    Index("open_rooms", "wake_at", "game", "code", "closed_at", sqlite_where=_OPEN, postgresql_where=_OPEN),
    Index("rooms_by_code", "code"),
)

# The key under which the operator has arranged each room. It outlasts the room, so that a late retry opens no other.
room_keys = Table(
    "room_keys",
    metadata,
    Column("key", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False),  # of the request
    Column("room", BigInteger, nullable=False),
    Column("code", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Index("room_keys_by_age", "made_at"),
)

# The events that the operator's back end has yet to take.
webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),  # its `webhook-id`
    Column("type", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Column("due_at", Double, nullable=False),  # of the next attempt
    Column("give_up_at", Double, nullable=False),  # an attempt that fails after this time is the last
    Column("given_up", Boolean, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("failure", Text),  # of the last attempt
    Column("body", LargeBinary, nullable=False),  # JSON
    Index("webhooks_by_due_time", "given_up", "due_at"),
    Index("webhooks_by_age", "given_up", "made_at"),
)

# The seats that accounts hold in open rooms.
seats = Table(
    "seats",
    metadata,
    Column("account", BigInteger, primary_key=True),
    Column("room", BigInteger, primary_key=True),
    Column("cut_off", Boolean, nullable=False),  # the player has lost their connection to it
    Column("to_act", Boolean, nullable=False),  # the room is asleep, and it is this seat's turn
    Index("seats_by_room", "room"),
    sqlite_with_rowid=False,
)

# The last document of a room, for a player who had no socket in it, until a poll of theirs takes it.
farewells = Table(
    "farewells",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("account", BigInteger, nullable=False),  # it may be deleted while it has a seat
    Column("made_at", Double, nullable=False),
    Column("document", LargeBinary, nullable=False),  # JSON
    Index("farewells_by_account", "account", "id"),
    Index("farewells_by_age", "made_at"),
    # A poll takes them by id, so an id that it has read must never become another account's.
    sqlite_autoincrement=True,
)

_UNCLAIMED, _HELD, _OWED = text("node IS NOT NULL"), text("room IS NOT NULL"), text("due_at IS NOT NULL")

# What `take_stake` has taken out of a profile, until it goes back. Exactly one of `node`, `room` and `due_at` is set.
stakes = Table(
    "stakes",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("account", BigInteger, nullable=False),  # it may be deleted while a room holds the stake
    Column("game", Text, nullable=False),
    Column("amount", BigInteger, nullable=False),  # its last value
    Column("node", BigInteger),  # the process that took it, until a room claims it
    Column("room", BigInteger),  # the room that holds it
    Column("due_at", Double),  # once it is owed, when to try to return it
    Column("failures", Integer, nullable=False),  # of those tries
    Index("unclaimed_stakes", "node", sqlite_where=_UNCLAIMED, postgresql_where=_UNCLAIMED),
    Index("held_stakes", "room", sqlite_where=_HELD, postgresql_where=_HELD),
    Index("owed_stakes", "game", "due_at", sqlite_where=_OWED, postgresql_where=_OWED),
)

# Its one row is the sign of life.
uptime = Table(
    "uptime",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("seconds", Double, nullable=False),  # for how long, in all, some server has been running
    Column("measured_at", Double),  # by the database's clock
    Column("alive_at", Double),  # by the clock of the server, which is that of its rooms
)

outages = Table(
    "outages",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("uptime", Double, nullable=False),
    Column("began_at", Double, nullable=False),
    Column("seconds", Double, nullable=False),  # negative if the clock was set back
    Index("outages_by_uptime", "uptime"),
)

journal = Table(
    "journal",
    metadata,
    Column("room", BigInteger, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("entry", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

# On SQLite, the commit log. Its stored name is from format 1.
commit_log = Table(
    "daybook",
    metadata,
    Column("first", Integer, primary_key=True, autoincrement=False),
    Column("entries", LargeBinary, nullable=False),
)

_HAS_CODE = text("code IS NOT NULL")

matches = Table(
    "matches",
    metadata,
    Column("room", BigInteger, primary_key=True, autoincrement=False),
    Column("game", Text, nullable=False),
    Column("options", Text, nullable=False),  # JSON
    Column("public", Boolean, nullable=False),
    Column("run", Integer),  # its number, for a run of a standing room
    Column("seconds", Double, nullable=False),
    Column("ended_at", Double, nullable=False),
    Column("code", Text),  # its room's, for a realtime match that is no such run
    Index("matches_by_run", "game", "run"),
    Index("matches_by_code", "code", "game", "ended_at", sqlite_where=_HAS_CODE, postgresql_where=_HAS_CODE),
)

results = Table(
    "results",
    metadata,
    Column("room", BigInteger, primary_key=True),
    Column("seat", Integer, primary_key=True),
    Column("account", BigInteger),
    Column("name", Text, nullable=False),
    Column("place", Integer, nullable=False),
    Column("rewards", Text, nullable=False),  # JSON
    Column("quit", Boolean, nullable=False),
    Column("settled", Boolean, nullable=False),  # the profile has had all that this row owes it
    Index("results_by_settling", "settled"),
)

# A replay has a row for each list that shows it, so a page of any list is one range of the primary key.
# Triggers on `matches` and `results` add the rows (see migration 2), and they are deleted with the room.
replay_lists = Table(
    "replay_lists",
    metadata,
    Column("viewer", BigInteger, primary_key=True),  # an account, `replays.PUBLIC` or `replays.OPERATOR`
    Column("game", Text, primary_key=True),  # a game, or `replays.ALL_GAMES`
    Column("ended_at", Double, primary_key=True),
    Column("room", BigInteger, ForeignKey("rooms.id", ondelete="CASCADE"), primary_key=True),
    Index("replay_lists_by_room", "room"),
    sqlite_with_rowid=False,
)

# A finished run of a standing room has two rows: one among all its game's runs, and one among those with its options.
run_lists = Table(
    "run_lists",
    metadata,
    Column("game", Text, primary_key=True),
    Column("options", Text, primary_key=True),  # JSON, or `runs.ALL_OPTIONS`
    Column("position", Integer, primary_key=True),  # from 1, with no gaps
    Column("run", Integer, nullable=False),
    Column("room", BigInteger, nullable=False),
    Index("run_lists_by_run", "game", "options", "run", "position"),
)

ratings = Table(
    "ratings",
    metadata,
    Column("account", BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
    Column("game", Text, primary_key=True),
    Column("mu", Double, nullable=False),
    Column("sigma", Double, nullable=False),
    Column("rating", Double, nullable=False),
    Column("games", Integer, nullable=False),
    Column("wins", Integer, nullable=False),
    Column("draws", Integer, nullable=False, server_default="0"),
    Column("losses", Integer, nullable=False, server_default="0"),
    Index("ratings_by_rank", "game", "rating", "account"),
)

# The rest is used on PostgreSQL alone, where several processes can reach one database.

nodes = Table(
    "nodes",
    metadata,
    # A node has a new id at each start, so it cannot go on under a lease that it has lost.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("beat", BigInteger, nullable=False),
    Column("about", LargeBinary),  # null for a server that runs alone
    Column("alive_at", Double),  # by the node's own clock, the time up to which its rooms have been running
)

# This is apart from `nodes`, so that a commit that waits for a lock does not hold up its node's beat.
commits = Table(
    "commits",
    metadata,
    Column("node", BigInteger, ForeignKey("nodes.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("batch", BigInteger, nullable=False),  # the number of the last one stored
)

claims = Table(
    "claims",
    metadata,
    Column("name", Text, primary_key=True),  # a room's code, or `game:` and a game's name
    Column("node", BigInteger, ForeignKey("nodes.id", ondelete="SET NULL")),
    # A node numbers its attempts to take claims, and this is the one that got it. It is null from when another node
    # hands the claim over until this one takes it.
    Column("taking", BigInteger),
    Column("stopped_at", Double),  # the `alive_at` of the last node that lost it
    Index("claims_by_node", "node", "taking"),
)

# A row tells a node that an account has changed, since the node may have cached it as it was.
notices = Table(
    "notices",
    metadata,
    Column("id", COUNTER, primary_key=True),
    Column("node", BigInteger, nullable=False),
    Column("account", BigInteger, nullable=False),
    Index("notices_by_node", "node"),
)

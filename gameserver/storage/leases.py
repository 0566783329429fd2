"""Which node owns each room and each game's queue, on PostgreSQL. A node's row is its lease on all that it claims."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, select, text, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from gameserver.rooms.journal import Batch, StoredRoom
from gameserver.storage import journal, results
from gameserver.storage.engines import TAKING, session_name
from gameserver.storage.schema import claims, commits, nodes, notices, rooms

GAME = "game:"
PAGE = 200  # rooms taken at once, so that survivors share them and none stands still for long

_IS_OPEN = (rooms.c.code == claims.c.name) & rooms.c.closed_at.is_(None)
_UNOWNED = claims.c.node.is_(None)
_COUNT = (
    update(commits)
    .where(commits.c.node == bindparam("of"), commits.c.batch < bindparam("number"))
    .values(batch=bindparam("number"))
)
_GIVE = (
    update(claims)
    .where(claims.c.name == bindparam("code"))
    .values(taking=None, node=select(nodes.c.id).where(nodes.c.id == bindparam("to")).scalar_subquery())
)
_HANG_UP = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = :name AND usename = session_user"
)


class Evicted(Exception):
    """The node's lease is gone, and others own its rooms."""


class Roll(NamedTuple):
    nodes: dict[int, tuple[int, bytes]]  # each one's beat, and what it says of itself
    owners: dict[str, int | None]  # of those of the wanted names that are claimed
    takeable: bool
    noticed: bool  # accounts have changed


class Wish(NamedTuple):
    """What a node would take."""

    games: Collection[str]
    pinned: Collection[str]  # games whose rooms all belong with their queue
    foreign: Collection[tuple[str, int]]  # versions of games that only other nodes have
    codes: Collection[str]  # for rooms to come


class Taken(NamedTuple):
    games: dict[str, int]  # every game that the node holds, with the last finished run of its standing room
    rooms: list[StoredRoom]
    gifts: set[str]
    codes: list[str]


def enrol(connection: Connection, node: int, about: bytes | None, games: Collection[str]) -> None:
    """A server that runs alone has no `about`. It evicts every other, and any node evicts it."""
    connection.execute(delete(nodes) if about is None else delete(nodes).where(nodes.c.about.is_(None)))
    connection.execute(insert(nodes).values(id=node, beat=0, about=about))
    connection.execute(insert(commits).values(node=node, batch=0))
    if about is not None:
        open_codes = select(rooms.c.code).where(rooms.c.closed_at.is_(None))
        connection.execute(insert(claims).from_select(["name"], open_codes).on_conflict_do_nothing())
        for game in sorted(games):
            connection.execute(insert(claims).values(name=GAME + game).on_conflict_do_nothing())


def fence(connection: Connection, node: int, number: int) -> bool:
    """Hold the lease until this transaction ends. False if that batch is stored, though its commit seemed to fail."""
    if connection.execute(_COUNT, {"of": node, "number": number}).rowcount:
        return True
    if connection.scalar(select(commits.c.batch).where(commits.c.node == node)) is None:
        raise Evicted
    return False


def follow(connection: Connection, batch: Batch) -> None:
    """Give up the codes of the rooms that a batch closes or gives away. A standing room's next run keeps its code."""
    if batch.closed:
        closed = claims.c.name.in_([closing.code for closing in batch.closed])
        connection.execute(delete(claims).where(closed, ~exists().where(_IS_OPEN)))
    if batch.given:
        connection.execute(_GIVE, [{"code": code, "to": node} for code, node in batch.given.items()])


def renew(connection: Connection, node: int, about: bytes, wanted: Collection[str]) -> Roll:
    beat = update(nodes).where(nodes.c.id == node).values(beat=nodes.c.beat + 1, about=about)
    if not connection.execute(beat).rowcount:
        raise Evicted
    owners = connection.execute(select(claims.c.name, claims.c.node).where(claims.c.name.in_(wanted))).all()
    waiting = _UNOWNED | ((claims.c.node == node) & claims.c.taking.is_(None))
    news = connection.execute(select(exists().where(waiting), exists().where(notices.c.node == node))).one()
    return Roll(
        {row.id: (row.beat, row.about) for row in connection.execute(select(nodes))},
        {row.name: row.node for row in owners},
        *news,
    )


def evict(connection: Connection, node: int, beat: int) -> None:
    """Unless it has beaten since. A frozen node may be inside a transaction, whose locks only hanging up frees."""
    still = (nodes.c.id == node) & (nodes.c.beat == beat)
    if connection.scalar(select(exists().where(still))):
        connection.execute(_HANG_UP, {"name": session_name(node)})
        connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")
        connection.execute(delete(nodes).where(still))
        connection.execute(delete(notices).where(notices.c.node.not_in(select(nodes.c.id))))


def resign(connection: Connection, node: int) -> None:
    connection.execute(delete(nodes).where(nodes.c.id == node))
    connection.execute(delete(notices).where(notices.c.node == node))


def take(connection: Connection, node: int, taking: int, wish: Wish) -> Taken:
    """Taking again under the same number also gives what a commit that seemed to fail has taken."""
    mine, games = claims.c.node == node, {GAME + game: game for game in wish.games}
    connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")

    def claim(*chosen: ColumnElement[bool]) -> list[str]:
        change = update(claims).where(*chosen).values(node=node, taking=taking)
        return list(connection.scalars(change.returning(claims.c.name)))

    gifts = claim(mine, claims.c.taking.is_(None))
    if alone := connection.scalar(select(func.pg_try_advisory_xact_lock(TAKING))):
        claim(_UNOWNED, claims.c.name.in_(games))
    held = [games[name] for name in connection.scalars(select(claims.c.name).where(mine, claims.c.name.in_(games)))]
    if alone:
        connection.execute(delete(claims).where(_UNOWNED, ~claims.c.name.startswith(GAME), ~exists().where(_IS_OPEN)))
        orphans = select(claims.c.name).join(rooms, _IS_OPEN).where(_UNOWNED).correlate(None)
        claim(claims.c.name.in_(orphans.where(rooms.c.game.in_(set(held) & set(wish.pinned)))))
        fitting = rooms.c.game.not_in(wish.pinned), tuple_(rooms.c.game, rooms.c.version).not_in(wish.foreign)
        claim(claims.c.name.in_(orphans.where(*fitting).limit(PAGE)))
    if wish.codes:
        spare = [{"name": code, "node": node, "taking": taking} for code in sorted(wish.codes)]
        connection.execute(insert(claims).values(spare).on_conflict_do_nothing())
    taken = select(claims.c.name).where(mine, claims.c.taking == taking, ~claims.c.name.startswith(GAME))
    codes = set(connection.scalars(taken))
    stored = journal.read_open(connection, codes) if codes else []
    runs: Mapping[str, int] = results.last_runs(connection, set(held) & set(wish.pinned))
    unused = codes - {room.code for room in stored}
    return Taken({game: runs.get(game, 0) for game in held}, stored, set(gifts), list(unused))

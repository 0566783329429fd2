"""Which node owns each room and each game's queue, on PostgreSQL. A node's row is its lease on all that it claims.

A claim with no node waits for some node to take it. A sleeping room has no claim, and is woken by giving it such a one.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    exists,
    false,
    func,
    null,
    or_,
    select,
    text,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from gameserver.hub.batch import Batch, StandingRecord, StoredRoom
from gameserver.storage import standing_rooms
from gameserver.storage.engines import TAKING, session_name
from gameserver.storage.rooms import IS_ASLEEP, IS_AWAKE, IS_OPEN, PAGE, is_due, read_by_code
from gameserver.storage.schema import claims, commits, nodes, notices, rooms, uptime

GAME = "game:"
"""With a game's name after it, the name of the claim on its queues."""

_HAS_OPEN_ROOM = (rooms.c.code == claims.c.name) & IS_OPEN
_IS_UNCLAIMED = ~exists().where(claims.c.name == rooms.c.code)
_IS_STANDING = claims.c.name.in_(select(standing_rooms.table.c.code))
_UNOWNED = claims.c.node.is_(None)
_ORPHANS = select(claims.c.name).join_from(claims, rooms, _HAS_OPEN_ROOM).where(_UNOWNED).correlate(None)
_COUNT_BATCH = (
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


class ClusterState(NamedTuple):
    """The cluster as one renewal of a lease finds it."""

    nodes: dict[int, tuple[int, bytes]]
    """Each node's beat, and what it says of itself."""
    owners: dict[str, int | None]
    """The node of each name that was asked for. None if it is to be taken, and no entry if there is no such room."""
    has_work: bool
    """There are claims to take, or rooms to wake."""
    has_notices: bool


class Versions(NamedTuple):
    """The versions of one game whose rooms a node can run."""

    game: str
    own: int
    migrates: bool
    """It also runs all older ones."""

    def include(self, version: int) -> bool:
        return version == self.own or (self.migrates and version < self.own)


class ClaimRequest(NamedTuple):
    """What a node would take."""

    games: Collection[Versions]
    single_node_games: Collection[str]
    """Games whose rooms all belong on the node that has their queues."""
    games_elsewhere: Collection[Versions]
    """Those of the other nodes."""
    queues_to_leave: Collection[str]
    """Games whose queues another node is to take."""
    spare_codes: Collection[str]
    """For rooms to come."""
    wake: Collection[str]
    """The codes of rooms that somebody has asked for."""


class Taken(NamedTuple):
    games: dict[str, StandingRecord]
    """Every game that the node holds, with what its standing room has kept."""
    rooms: list[StoredRoom]
    gifts: set[str]
    """The codes of those rooms that matchmaking has just opened on another node."""
    spare_codes: list[str]
    too_new: set[str]
    """The games of which a room has no owner, and was stored by a newer version than the node's."""


def enrol(connection: Connection, node: int, about: bytes | None, games: Collection[str]) -> None:
    """A server that runs alone has no `about`. It evicts every other, and any node evicts it."""
    if about is None:
        connection.execute(delete(claims))
    connection.execute(delete(nodes) if about is None else delete(nodes).where(nodes.c.about.is_(None)))
    connection.execute(insert(nodes).values(id=node, beat=0, about=about))
    connection.execute(insert(commits).values(node=node, batch=0))
    if about is not None:
        awake = select(rooms.c.code, select(uptime.c.alive_at).scalar_subquery()).where(IS_AWAKE)
        connection.execute(insert(claims).from_select(["name", "stopped_at"], awake).on_conflict_do_nothing())
        for game in sorted(games):
            connection.execute(insert(claims).values(name=GAME + game).on_conflict_do_nothing())


def fence(connection: Connection, node: int, number: int) -> bool:
    """Hold the lease until this transaction ends. False if that batch is stored, though its commit seemed to fail."""
    if connection.execute(_COUNT_BATCH, {"of": node, "number": number}).rowcount:
        return True
    if connection.scalar(select(commits.c.batch).where(commits.c.node == node)) is None:
        raise Evicted
    return False


def release(connection: Connection, batch: Batch) -> None:
    """Give up the claims on the rooms that a batch closes, puts to sleep or gives away."""
    if batch.closed:
        # A standing room's next run keeps its code, and so its claim, even if it does not begin at once.
        closed = claims.c.name.in_([closing.code for closing in batch.closed])
        connection.execute(delete(claims).where(closed, ~exists().where(_HAS_OPEN_ROOM), ~_IS_STANDING))
    if asleep := [room for room, sleep in batch.sleeping.items() if sleep is not None]:
        connection.execute(delete(claims).where(claims.c.name.in_(select(rooms.c.code).where(rooms.c.id.in_(asleep)))))
    if batch.given:
        connection.execute(_GIVE, [{"code": code, "to": node} for code, node in batch.given.values()])


def renew(
    connection: Connection, node: int, about: bytes, names: Collection[str], now: float, alive_at: float
) -> ClusterState:
    beat = update(nodes).where(nodes.c.id == node).values(beat=nodes.c.beat + 1, about=about, alive_at=alive_at)
    if not connection.execute(beat).rowcount:
        raise Evicted
    # One statement sees a room either claimed or asleep, whatever commits meanwhile.
    claimed = select(claims.c.name, claims.c.node).where(claims.c.name.in_(names))
    sleeping = select(rooms.c.code, null()).where(IS_ASLEEP, rooms.c.code.in_(names), _IS_UNCLAIMED)
    owners: dict[str, int | None] = dict(connection.execute(claimed.union_all(sleeping)).all())
    waiting = exists().where(_UNOWNED | ((claims.c.node == node) & claims.c.taking.is_(None)))
    due = exists().where(is_due(connection, now), _IS_UNCLAIMED)
    has_work, has_notices = connection.execute(select(waiting | due, exists().where(notices.c.node == node))).one()
    members = {row.id: (row.beat, row.about) for row in connection.execute(select(nodes))}
    return ClusterState(members, owners, has_work or None in owners.values(), has_notices)


def evict(connection: Connection, node: int, beat: int) -> None:
    """Unless it has beaten since. A frozen node may be inside a transaction, whose locks only hanging up frees."""
    stands_still = (nodes.c.id == node) & (nodes.c.beat == beat)
    if connection.scalar(select(exists().where(stands_still))):
        connection.execute(_HANG_UP, {"name": session_name(node)})
        connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")
        _remove_node(connection, stands_still)
        connection.execute(delete(notices).where(notices.c.node.not_in(select(nodes.c.id))))


def resign(connection: Connection, node: int) -> None:
    _remove_node(connection, nodes.c.id == node)
    connection.execute(delete(notices).where(notices.c.node == node))


def _remove_node(connection: Connection, chosen: ColumnElement[bool]) -> None:
    """Its claims lose their node, and note when their rooms stopped."""
    found = connection.execute(select(nodes.c.id, nodes.c.alive_at).where(chosen).with_for_update()).first()
    if found is not None:
        connection.execute(update(claims).where(claims.c.node == found.id).values(stopped_at=found.alive_at))
        connection.execute(delete(nodes).where(nodes.c.id == found.id))


def take(connection: Connection, node: int, attempt: int, request: ClaimRequest, now: float) -> Taken:
    """Taking again under the same attempt's number also gives what a commit that seemed to fail has taken."""
    is_mine, games = claims.c.node == node, {GAME + each.game: each.game for each in request.games}
    connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")

    def claim(*chosen: ColumnElement[bool]) -> list[str]:
        change = update(claims).where(*chosen).values(node=node, taking=attempt)
        return list(connection.scalars(change.returning(claims.c.name)))

    gifts = claim(is_mine, claims.c.taking.is_(None))
    # One node at a time takes what has no owner.
    has_turn = connection.scalar(select(func.pg_try_advisory_xact_lock(TAKING)))
    if has_turn:
        claim(_UNOWNED, claims.c.name.in_(_queues_to_take(connection, request)))
    held = {games[name] for name in connection.scalars(select(claims.c.name).where(is_mine, claims.c.name.in_(games)))}
    held_whole = held & set(request.single_node_games)
    too_new = _is_too_new(request.games)
    if has_turn:
        _wake(connection, request.wake, now)
        unused = _UNOWNED, ~claims.c.name.startswith(GAME), ~exists().where(_HAS_OPEN_ROOM)
        connection.execute(delete(claims).where(*unused))
        # A room that a newer version has stored waits for a node with that version, even while there is none.
        orphans = _ORPHANS.where(~too_new)
        claim(claims.c.name.in_(orphans.where(rooms.c.game.in_(held_whole))))
        runs_anywhere = rooms.c.game.not_in(request.single_node_games)
        # Any other room that no node can run is taken, to be set aside.
        runs_here = _can_run(request.games) | ~_can_run(request.games_elsewhere)
        # A page at a time, so that survivors share the rooms of a lost node.
        claim(claims.c.name.in_(orphans.where(runs_anywhere, runs_here).limit(PAGE)))
    standing = standing_rooms.read(connection, held_whole)
    # A standing room that is between two runs has no room to bring its claim along.
    awaited_codes = {record.code for record in standing.values() if record.code is not None}
    _claim_spare_codes(connection, node, attempt, {*request.spare_codes, *awaited_codes})
    taken = select(claims.c.name, claims.c.stopped_at).where(is_mine, claims.c.taking == attempt)
    stopped_at = dict(connection.execute(taken.where(~claims.c.name.startswith(GAME))).all())
    stored = read_by_code(connection, stopped_at.keys(), now)
    for room in stored:
        if not room.asleep:
            room.stopped_at = stopped_at[room.code]
    for record in standing.values():
        record.code = record.code if record.code in stopped_at else None
    spare_codes = list(stopped_at.keys() - {room.code for room in stored} - awaited_codes)
    left = set(connection.scalars(_ORPHANS.with_only_columns(rooms.c.game).where(too_new).distinct()))
    return Taken({game: standing.get(game) or StandingRecord() for game in held}, stored, set(gifts), spare_codes, left)


def _can_run(games: Collection[Versions]) -> ColumnElement[bool]:
    """The condition for a room that one of these includes."""

    def includes(each: Versions) -> ColumnElement[bool]:
        return rooms.c.version <= each.own if each.migrates else rooms.c.version == each.own

    return or_(false(), *((rooms.c.game == each.game) & includes(each) for each in games))


def _is_too_new(games: Collection[Versions]) -> ColumnElement[bool]:
    return or_(false(), *((rooms.c.game == each.game) & (rooms.c.version > each.own) for each in games))


def _queues_to_take(connection: Connection, request: ClaimRequest) -> list[str]:
    """A game that lives on one node waits with its rooms, or a second standing room would open beside the first."""
    lives_on_one_node = rooms.c.game.in_(request.single_node_games)
    waiting = _ORPHANS.with_only_columns(rooms.c.game).where(lives_on_one_node, _is_too_new(request.games))
    left = {*request.queues_to_leave, *connection.scalars(waiting.distinct())}
    return [GAME + each.game for each in request.games if each.game not in left]


def _wake(connection: Connection, codes: Collection[str], now: float) -> None:
    asked_for = select(rooms.c.code).where(IS_ASLEEP, rooms.c.code.in_(codes))
    due = select(rooms.c.code).where(is_due(connection, now), _IS_UNCLAIMED).order_by(rooms.c.wake_at).limit(PAGE)
    for sleeping in (asked_for, due):
        connection.execute(insert(claims).from_select(["name"], sleeping).on_conflict_do_nothing())


def _claim_spare_codes(connection: Connection, node: int, attempt: int, codes: Collection[str]) -> None:
    in_use = set(connection.scalars(select(rooms.c.code).where(IS_OPEN, rooms.c.code.in_(codes)))) if codes else set()
    if rows := [{"name": code, "node": node, "taking": attempt} for code in sorted(set(codes) - in_use)]:
        connection.execute(insert(claims).values(rows).on_conflict_do_nothing())

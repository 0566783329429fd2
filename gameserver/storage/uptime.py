"""The sign of life: a count of the seconds in which some server was running. A gap in it is an outage."""

from sqlalchemy import Connection, Double, Row, cast, delete, extract, func, insert, select, update

from gameserver.storage.schema import outages, uptime

BEAT_SECONDS = 1
# Two signs of life that are further apart than this have an outage between them.
MAX_GAP_SECONDS = 2.5
# An outage this long may be only a wrong clock, and is doubted until the server has run for `DOUBT_SECONDS`.
LEAP_SECONDS = 3600
DOUBT_SECONDS = 24 * 3600
KEEP_OUTAGES_SECONDS = 30 * 24 * 3600


def begin(connection: Connection, now: float) -> float | None:
    """As a server starts that runs alone. All time since the last sign of life is an outage, however short.

    Gives the time up to which the last server's rooms were running.
    """
    row = connection.execute(select(uptime)).one()
    _measure(connection, row, now, max_gap=0)
    alive_at: float | None = row.alive_at
    return alive_at


def beat(connection: Connection, now: float, alive_at: float) -> None:
    # If another node holds the row, it is giving the sign of life just now.
    row = connection.execute(select(uptime).with_for_update(skip_locked=True)).first()
    if row is not None:
        _measure(connection, row, now, MAX_GAP_SECONDS)
        connection.execute(update(uptime).values(alive_at=alive_at))


def read(connection: Connection, now: float) -> float:
    """The count at this moment."""
    row = connection.execute(select(uptime)).one()
    gap = 0 if row.measured_at is None else _database_time(connection, now) - row.measured_at
    return float(row.seconds + (gap if 0 <= gap <= MAX_GAP_SECONDS else 0))


def trusted_time(connection: Connection, now: float) -> float:
    """The time by which to delete what has expired. After the clock has leapt ahead, it stays behind for a day."""
    recent = outages.c.uptime > read(connection, now) - DOUBT_SECONDS
    leaps = connection.scalar(
        select(func.sum(outages.c.seconds)).where(recent, func.abs(outages.c.seconds) > LEAP_SECONDS)
    )
    return min(now, _database_time(connection, now) - max(0.0, leaps or 0))


def forget_old_outages(connection: Connection, now: float) -> None:
    connection.execute(delete(outages).where(outages.c.uptime < read(connection, now) - KEEP_OUTAGES_SECONDS))


def _measure(connection: Connection, row: Row[*tuple[object, ...]], now: float, max_gap: float) -> None:
    time, seconds = _database_time(connection, now), row.seconds
    if row.measured_at is not None:
        gap = time - row.measured_at
        if 0 <= gap <= max_gap:
            seconds += gap
        else:
            connection.execute(insert(outages).values(uptime=seconds, began_at=row.measured_at, seconds=gap))
    connection.execute(update(uptime).values(seconds=seconds, measured_at=time))


def _database_time(connection: Connection, now: float) -> float:
    """Nodes share PostgreSQL's clock here, since their own may differ."""
    if connection.dialect.name == "sqlite":
        return now
    return float(connection.execute(select(cast(extract("epoch", func.clock_timestamp()), Double))).scalar_one())

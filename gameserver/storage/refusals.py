"""Tells a write that the database will never take from one that it cannot take now, and keeps the first kind apart."""

from collections.abc import Callable

from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, SQLAlchemyError, StatementError

from gameserver.game.refusals import Rejected
from gameserver.storage.database import cause_of
from gameserver.storage.leases import Evicted

# PostgreSQL's classes of error for a value past one of its limits, and for one that a trigger has raised.
_REFUSING_CLASSES = "54", "P0"


def is_refusal(error: Exception) -> bool:
    """Whether the error is about the rows, and not about the database or the way to it."""
    if isinstance(error, IntegrityError | DataError):
        return True
    if isinstance(error, DBAPIError):
        return (getattr(error.orig, "sqlstate", None) or "").startswith(_REFUSING_CLASSES)
    # A value that the driver cannot even send raises one of Python's own errors, which SQLAlchemy may have wrapped.
    return isinstance(error, StatementError) or not isinstance(error, SQLAlchemyError | Rejected | Evicted)


def attempt(connection: Connection, work: Callable[[], object]) -> str | None:
    """Do part of a transaction. If the database refuses it, undo that part alone and give the cause."""
    try:
        with connection.begin_nested():
            work()
    except Exception as error:
        if not is_refusal(error):
            raise
        return cause_of(error)
    return None

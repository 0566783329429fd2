"""With a synchronous replica of PostgreSQL, a commit counts as done only when the replica has it.

PostgreSQL commits on the primary first, and then waits for the replica. If that wait is cut off, the transaction is
visible on the primary although a failover could still lose it.
"""

from typing import Any

from sqlalchemy import Connection, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from gameserver.storage.schema import commits

_WAIT_CANCELLED = "replica_wait_cancelled"


def wait_for_replica(connection: Connection, node: int) -> None:
    """Make this transaction's commit wait until the replica has every earlier commit.

    Call it in a retry that finds its work stored already. A commit waits only if its transaction wrote something, and
    the replica receives commits in order, so it is enough to write a row as it is.
    """
    connection.execute(update(commits).where(commits.c.node == node).values(batch=commits.c.batch))


def watch_for_cancelled_waits(driver_connection: Any, record: ConnectionPoolEntry) -> None:
    """When the wait is cancelled, as by `pg_cancel_backend`, COMMIT succeeds with nothing but a warning."""
    info = record.info

    def note(diagnostic: Any) -> None:
        # The warning has no code of its own, and its text is translated.
        if diagnostic.source_function == "SyncRepWaitForLSN":
            info[_WAIT_CANCELLED] = True

    driver_connection.execute("SET client_min_messages = warning")
    driver_connection.add_notice_handler(note)


def check_commit(connection: Connection) -> None:
    """Raise if the commit that has just returned did not wait for the replica, as if its connection had broken."""
    if connection.info.pop(_WAIT_CANCELLED, False):
        raise OperationalError("COMMIT", None, ConnectionError("the wait for the synchronous replica was cancelled"))

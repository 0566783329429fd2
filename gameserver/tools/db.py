"""`gameserver db`: the database, for operators."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from gameserver.storage import backups, copying
from gameserver.storage.database import Database
from gameserver.storage.engines import DatabaseError, read_url
from gameserver.tools.choice import database_setting


@click.group()
def db() -> None:
    """Look after the database."""


@db.command()
@database_setting
def upgrade(database: str) -> None:
    """Create the tables, or bring them to this release's format. `serve` does so too as it starts."""
    with _exiting_on_error():
        before, after = asyncio.run(_upgrade(Database(database, shared=True)))
    if before == after:
        click.echo(f"The database has format {after} already")
    elif before is None:
        click.echo(f"Created the tables, in format {after}")
    else:
        click.echo(f"Upgraded from {before} to {after}")


@db.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@database_setting
def backup(file: Path, database: str) -> None:
    """Back up an SQLite database to the new file FILE. Its server may go on running."""
    with _exiting_on_error(), _cleaning_up_on_sigterm():
        found = backups.back_up(read_url(database), file)
    click.echo(f"Wrote {file}: {file.stat().st_size / 1e6:,.1f} MB, in format {found}")


@db.command()
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO", envvar="GAMESERVER_COPY_TO")
def copy(source: str, target: str) -> None:
    """Copy everything from SQLite into an empty PostgreSQL database. Stop the server first.

    FROM and TO are URLs, as for --database. To keep a password off the command line, set PGPASSWORD, or leave out TO
    and set GAMESERVER_COPY_TO.
    """
    with _exiting_on_error(), _cleaning_up_on_sigterm():
        count = copying.copy(source, target, partial(click.echo, err=True))
    click.echo(f"Copied {count:,} rows. Start the servers with the new database")


@contextmanager
def _exiting_on_error() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise click.ClickException(str(error)) from None


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """Treat it as Ctrl-C, so that unfinished files are deleted."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


async def _upgrade(database: Database) -> tuple[str | None, str]:
    try:
        return await database.open()
    finally:
        await database.close()

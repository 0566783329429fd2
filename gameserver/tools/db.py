"""`gameserver db`: the database, for operators."""

import asyncio

import click

from gameserver.storage.database import Database
from gameserver.storage.engines import DatabaseError
from gameserver.tools.choice import database_setting


@click.group()
def db() -> None:
    """Look after the database."""


@db.command()
@database_setting
def upgrade(database: str) -> None:
    """Create the tables, or bring them to this release's format. `serve` does so too as it starts."""
    try:
        before, after = asyncio.run(_upgrade(Database(database, shared=True)))
    except DatabaseError as error:
        raise click.ClickException(str(error)) from None
    if before == after:
        click.echo(f"The database has format {after} already")
    elif before is None:
        click.echo(f"Created the tables, in format {after}")
    else:
        click.echo(f"Upgraded from {before} to {after}")


async def _upgrade(database: Database) -> tuple[str | None, str]:
    try:
        return await database.open()
    finally:
        await database.close()

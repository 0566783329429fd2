"""What the tests of backups and copies share: the commands, release 1's database, and a database's whole content."""

import re

from click.testing import CliRunner
from sqlalchemy import MetaData, make_url, select

from gameserver.tools.cli import main
from tests.compat.dumps import load_sqlite
from tests.compat.servers import RECORDED
from tests.support.databases import connected
from tests.support.live import PROGRAM, ROOT


def succeeds(*arguments, env=None):
    """What `gameserver db` prints, run in this process."""
    return _output(0, arguments, env)


def fails(*arguments, env=None):
    return _output(1, arguments, env)


def _output(exit_code, arguments, env):
    result = CliRunner().invoke(main, ["db", *map(str, arguments)], env=env, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def documented(words, postgres=None, url=None):
    """A command that runs the manual's first block with these words. Its PostgreSQL database becomes that of `url`."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/backups.md").read_text(), re.DOTALL)
    script = next(block for block in blocks if words in block)
    settings = f"PATH={PROGRAM.parent}:$PATH"
    if postgres is not None:
        settings += f":{postgres.programs} PGHOST=127.0.0.1 PGPORT={postgres.port} PGUSER=test"
        script = re.sub(r"\bgames\b(?!\.)", make_url(url).database, script.replace("user@db", ""))
    return "sh", "-ec", f"export {settings}\n{script}"


def release_1_database(path):
    """Its URL. Release 1 left it at a SIGKILL, with matches of every game running."""
    return load_sqlite(path, (RECORDED / "databases/sqlite.sql").read_text())


def content(url):
    """The rows of every table that the database itself says it has."""
    with connected(url) as connection:
        found = MetaData()
        found.reflect(connection)
        return {name: set(connection.execute(select(table))) for name, table in found.tables.items()}

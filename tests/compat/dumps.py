"""Turns a database into text, and back."""

import sqlite3
import subprocess
from contextlib import closing

from tests.support.services import query

A_CENTURY = "--token-days", "36500", "--replay-days", "36500", "--abandon-seconds", str(36500 * 24 * 3600)
"""With these flags, and the statement below at its end, nothing in a dump expires."""

PROLONG = """\
-- Added by the recorder: a team's token lasts a year, whatever --token-days says.
UPDATE {tokens} SET expires_at = expires_at + 3153600000;
"""


def dump_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        return "".join(f"{statement}\n" for statement in database.iterdump()) + PROLONG.format(tokens="tokens")


def load_sqlite(path, text):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(text)
        database.execute("PRAGMA journal_mode = WAL")  # The server left it so, but a dump does not say it.
    return f"sqlite:///{path}"


def dump_postgresql(postgres, url):
    """Without comments, settings and psql's own commands, which depend on the version of PostgreSQL."""
    command = [postgres.programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    kept = [f"{line}\n" for line in lines if line and not line.startswith(("--", "SET ", "\\"))]
    return "".join(kept) + PROLONG.format(tokens="public.tokens")


def load_postgresql(postgres, text):
    url = postgres.fresh()
    query(url, text)
    return url

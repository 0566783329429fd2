"""Records what a release does: `python -m tests.compat.record PROGRAM PART ...`. The README has the steps."""

import argparse
import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.compat.dumps import A_CENTURY, dump_postgresql, dump_sqlite, load_postgresql, load_sqlite
from tests.compat.populate import note_checkpoint, populate
from tests.compat.scenarios import transcribe
from tests.compat.served_names import missing
from tests.compat.servers import RECORDED, printed_by, started
from tests.support.services import postgresql


def write_object(path, entries):
    """One line for each entry, so that a diff shows which of them changed."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(entries.items())]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


async def transcripts(folder, program):
    for name, text in (await transcribe(folder, program)).items():
        assert "Traceback" not in text, text
        (RECORDED / "transcripts" / f"{name}.txt").write_text(text)


async def tables(folder, program):
    for game, text in (await printed_by("seeded_tables.py", program.with_name("python"))).items():
        (RECORDED / "tables" / f"{game}.txt").write_text(text)


async def names(folder, program):
    write_object(RECORDED / "python_names.json", await printed_by("python_names.py", program.with_name("python")))
    async with started(folder, program=program) as site:
        assert not (lines := await missing(site)), f"served_names.txt has lines that this release lacks: {lines}"


async def database(folder, program, kind, url, dump, load):
    """Fill a database and kill its server. `dump` gives its text, and `load` the URL of a copy made from that."""
    async with started(folder, "--database", url, *A_CENTURY, program=program, env={"TALLY_CANNOT_PAY": "1"}) as site:
        told = await populate(site)
        site.process.kill()
        await site.process.wait()
    text = dump()
    async with started(folder, "--database", load(text), *A_CENTURY, program=program) as site:
        await note_checkpoint(site, told)
    (RECORDED / "databases" / f"{kind}.sql").write_text(text)
    write_object(RECORDED / "databases" / f"{kind}.json", told)


async def databases(folder, program):
    path = folder / "killed.db"
    dump, load = partial(dump_sqlite, path), partial(load_sqlite, folder / "copy.db")
    await database(folder, program, "sqlite", f"sqlite:///{path}", dump, load)
    with closing(sqlite3.connect(path)) as killed:
        filed = "SELECT count(*) FROM journal JOIN rooms ON room = id WHERE game = 'tictactoe' AND seq > snapshot_seq"
        [(count,)] = killed.execute(f"{filed} AND closed_at IS NULL")
        assert count == 0, "the moves of the running match must be in the daybook alone"
    with postgresql() as postgres:
        url = postgres.fresh()
        dump, load = partial(dump_postgresql, postgres, url), partial(load_postgresql, postgres)
        await database(folder, program, "postgresql", url, dump, load)


def main():
    parts = {part.__name__: part for part in (transcripts, tables, names, databases)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the `gameserver` in that release's virtual environment")
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(parts[name](Path(folder), arguments.program.absolute()))


if __name__ == "__main__":
    main()

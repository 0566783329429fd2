"""Takes release 1's code out of git's history, to run on this interpreter."""

import io
import subprocess
import sys
import tarfile
import tomllib

from tests.support.live import ROOT, need, need_program

COMMIT = "2e51c7a"
LAUNCHER = """\
#!{python}
import sys

sys.path.insert(0, {folder!r})
from gameserver.tools.cli import main

main()
"""


def extract(folder):
    """Lay the code out as pip would, and give the path of its `gameserver` program."""
    need_program("git")
    command = ["git", "archive", COMMIT, "gameserver", "games", "migrations", "pyproject.toml"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    need(archive.returncode == 0, f"fetch the history that has commit {COMMIT}: git fetch --unshallow")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4.
        files.extractall(folder)
    (folder / "migrations").rename(folder / "gameserver" / "migrations")

    # This hides today's metadata, which may name games that release 1 does not have.
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    metadata = folder / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    games = [f"{name} = {value}\n" for name, value in project["entry-points"]["gameserver.games"].items()]
    (metadata / "entry_points.txt").write_text("".join(["[gameserver.games]\n", *games]))

    program = folder / "launch"
    program.write_text(LAUNCHER.format(python=sys.executable, folder=str(folder)))
    program.chmod(0o755)
    return program

"""A seeded `Table` deals and plays as in release 1, so that no game's own tests break."""

import asyncio
import re

import pytest

from tests.compat.servers import RECORDED, printed_by


@pytest.fixture(scope="module")
def runs():
    return asyncio.run(printed_by("seeded_tables.py"))


def corrected(text):
    """Release 1 showed a spectator the present map under limited sight. So there its digest counts only at the end."""
    others, title, limited = text.partition('"world": "contest"}')
    return others + title + re.sub(r"\w{8} result=None", "result=None", limited)


@pytest.mark.parametrize("game", ["tictactoe", "gatovid", "kards", "skirmish", "magcarp"])
def test_seeded_runs_are_those_of_release_1(runs, game):
    assert corrected(runs[game]) == corrected((RECORDED / "tables" / f"{game}.txt").read_text())

"""A seeded `Table` deals and plays as in release 1, so that no game's own tests break."""

import asyncio

import pytest

from tests.compat.servers import RECORDED, printed_by


@pytest.fixture(scope="module")
def runs():
    return asyncio.run(printed_by("seeded_tables.py"))


@pytest.mark.parametrize("game", ["tictactoe", "gatovid", "kards", "skirmish", "magcarp"])
def test_seeded_runs_are_those_of_release_1(runs, game):
    assert runs[game] == (RECORDED / "tables" / f"{game}.txt").read_text()

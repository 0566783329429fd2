"""What the included games show in a played match fits the annotations that `gameserver types` reads."""

from random import Random
from typing import TypedDict, get_args, get_type_hints

import msgspec
import pytest

from games.gatovid.game import Gatovid
from games.kards.game import Kards
from games.kards.view import ShownHQ, ShownUnit
from games.magcarp.entities import Entity
from games.magcarp.game import Magcarp
from games.tictactoe import TicTacToe
from gameserver.testing import Table


def as_sent(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def assert_fits(sent, annotation):
    """Converting drops the keys that an annotation lacks, so the way back shows them."""
    assert as_sent(msgspec.convert(sent, annotation)) == sent


@pytest.mark.parametrize("game", [TicTacToe, Gatovid, Kards])
def test_views_fit_their_annotation(game):
    table, annotation = Table(game, 2), get_type_hints(game.view)["return"]
    if game is Kards:
        # msgspec cannot convert to a union of TypedDicts, so the pieces of the support lines are checked one by one.
        hints = get_type_hints(annotation, include_extras=True) | {"support": list[list[dict]]}
        annotation = TypedDict("View", hints)
    random = Random(1)
    for _ in range(40):
        documents = [table.document(seat) for seat in (0, 1, None)]
        for document in documents:
            assert_fits(document["view"], annotation)
            for row in document["view"].get("support", []):
                for piece in row:
                    assert_fits(piece, ShownHQ if piece["kind"] == "hq" else ShownUnit)
        if table.result:
            break
        seat = 0 if documents[0]["actions"] else 1
        table.act(seat, random.choice(documents[seat]["actions"]))


def test_magcarps_entities_fit_their_annotation():
    def kind_of(record):
        return (
            record.__struct_config__.tag
            if issubclass(record, msgspec.Struct)
            else get_args(get_type_hints(record)["kind"])[0]
        )

    by_kind = {kind_of(record): record for record in get_args(Entity)}
    seen = set()
    for world in Magcarp().worlds:
        table = Table(Magcarp, 2, options={"world": world})
        table.advance(1)
        for entity in as_sent(Magcarp().entities(table.state)).values():
            assert_fits(entity, by_kind[entity["kind"]])
            seen.add(entity["kind"])
    assert seen == set(by_kind)

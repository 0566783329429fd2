"""Which names are accepted, and which look alike."""

import pytest

from gameserver.game.refusals import Rejected
from gameserver.rooms.names import look_of, read_name

ACCEPTED = {
    "a joined emoji": "👩\u200d💻 Zoe",
    "an emoji with a selector": "❤\ufe0f",
    "a flag of tags": "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "an emoji of Unicode 16": "\U0001fae9",
    "Persian with a non-joiner": "مهدی\u200cپور",
    "Sinhala with a joiner": "ශ්\u200dරී",
    "Hebrew with a mark of direction": "דנה\u200f!",
    "Japanese with its space": "山田\u3000太郎",
    "Mongolian with a vowel separator": "ᠨᠠᠷ\u180eᠠ",
    "brackets at one end": "[AB] Ana",
}
REFUSED = {
    "nothing": " ",
    "a Hangul filler": "\u3164",
    "the mark of a missing object": "\ufffc",
    "other fillers": "\u115f\u1160 \uffa0",
    "blank Braille": "\u2800",
    "joiners": "\u200d\u200c",
    "an accent alone": "\u0301",
    "a line break": "A\nna",
    "a null": "A\0",
    "half a surrogate pair": "A\ud800",
    "an override of direction": "\u202eanA",
    "brackets": "[Server]",
    "brackets behind a filler": "\u3164[Server]\u200d",
    "wide brackets": "\uff3bServer\uff3d",
    "too long": "a" * 49,
}
ALIKE = [
    ("Ana", "\u0410na"),
    ("ana", "\u0410N\u0391"),
    ("Bob", "\u0412ob"),
    ("Ana", "A\u200dna\u3164"),
    ("Ana", "\U0001d400\uff4ea"),
    ("Ana B", "Ana\u00a0\u2800 B"),
    ("Ian", "lan"),
    ("Tom", "T0rn"),
    ("José", "Jose\u0301"),
    ("علي", "علی"),
]
DISTINCT = ["Ana", "Anna", "An a", "Ána", "Анна", "Ali", "All", "はな", "ばな", "山田", "山本", "👩", "👨", "Ana 2"]


@pytest.mark.parametrize("name", ACCEPTED.values(), ids=ACCEPTED)
def test_a_name_is_kept_as_it_was_typed(name):
    assert read_name(f" {name} ") == name


@pytest.mark.parametrize("name", REFUSED.values(), ids=REFUSED)
def test_a_name_that_shows_nothing_or_misleads_is_refused(name):
    with pytest.raises(Rejected) as refusal:
        read_name(name)
    assert refusal.value.code == "bad_name"


def test_names_are_compared_by_how_they_look():
    assert [pair for pair in ALIKE if look_of(pair[0]) != look_of(pair[1])] == []
    assert len({look_of(name) for name in DISTINCT}) == len(DISTINCT)

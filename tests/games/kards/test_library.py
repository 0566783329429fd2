from collections import Counter

import pytest

from games.kards import Kards
from games.kards.card_text import text_of
from games.kards.decks import MAIN_NATIONS, Deck
from games.kards.library import Library

LIBRARY = Library()
GERMANY = Counter(card.id for card in LIBRARY.decks["germany"][1])
UNIT = 'nation = "usa"\n[cards.mine]\nname = "Mine"\nkind = "tank"\ndefense = 1\n'
ORDER = 'nation = "usa"\n[cards.mine]\nname = "Mine"\nkind = "order"\n'


def with_allies(**cards):
    own = Counter(sorted(GERMANY.elements())[sum(cards.values()) :])
    return Deck("germany", own | Counter({key.replace("_", "-"): count for key, count in cards.items()}))


def test_there_is_a_starter_deck_for_each_main_nation():
    assert len({card.name for card in LIBRARY.cards.values()}) >= 80
    assert {name: nation for name, (nation, _) in LIBRARY.decks.items()} == {name: name for name in MAIN_NATIONS}


def test_twelve_cards_of_one_ally_are_allowed_in_any_letter_case():
    deck = with_allies(Jeep_Patrol=4, fire_mission=4, paratroop_stick=4)
    assert Counter(card.nation for card in LIBRARY.deck(deck)[1]) == {"germany": 27, "usa": 12}


@pytest.mark.parametrize(
    ("deck", "fault"),
    [
        (Deck("france", GERMANY), "main nation must be one of"),
        (Deck("germany", {**GERMANY, "ranging-shot": 2}), "39 cards beside its HQ, not 38"),
        (Deck("germany", {**GERMANY, "Iron-Colossus": 1}), "elite, so a deck holds at most 1, not 2"),
        (with_allies(jeep_patrol=5), "at most 4, not 5"),
        (with_allies(cut_rails=4), "at most 3"),
        (with_allies(harbour_frogmen=3), "at most 2"),
        (with_allies(moon_rocket=1), "no card 'moon-rocket'"),
        (with_allies(jeep_patrol=1, cut_rails=1), "one ally, not france and usa"),
        (with_allies(silver_armada=1), "cannot serve as an ally"),
        (with_allies(jeep_patrol=4, fire_mission=4, paratroop_stick=4, crates_from_home=1), "at most 12"),
        ("mars", "no deck 'mars'"),
    ],
)
def test_a_decks_fault_is_named(deck, fault):
    with pytest.raises(ValueError, match=fault):
        LIBRARY.deck(deck)


def test_an_operators_file_adds_a_card_and_replaces_one_in_the_starter_deck(tmp_path, monkeypatch):
    text = UNIT + 'Keywords = ["Blitz"]\ndestruction = [{ do = "Damage", amount = 2, to = { random = 1 } }]\n\n'
    text += '[cards.Jeep-Patrol]\nname = "Fast Jeep"\nkind = "Tank"\ndefense = 9\n'
    (tmp_path / "mine.toml").write_text(text, "utf-8-sig", newline="\r\n")
    monkeypatch.setenv("GAMESERVER_KARDS_CARDS", str(tmp_path / "mine.toml"))
    library = Kards().library
    assert text_of(library.cards["mine"]) == "Destruction: Deal 2 damage to 1 random enemy unit."
    assert [card.name for card in library.decks["usa"][1]].count("Fast Jeep") == 3


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (UNIT + "atack = 1", "card mine: .*unknown field `atack`"),
        (UNIT + "heavy_armor = 4", "<= 3.*heavy_armor"),
        (UNIT + 'keywords = ["covert"]', "'covert'"),
        (UNIT + 'effects = [{ do = "draw" }]', "has no effects"),
        (UNIT + 'deployment = [{ do = "explode" }]', "'explode'"),
        (UNIT + 'deployment = [{ do = "pin" }]', "needs `to`"),
        (UNIT + 'deployment = [{ do = "pin", to = "enemy_hq" }]', "only damage and heal"),
        (UNIT + 'deployment = [{ do = "buff", to = "self" }]', "buff needs a number"),
        (UNIT + 'destruction = [{ do = "add", unit = { name = "x", kind = "tank" } }]', "defense of at least 1"),
        (UNIT + "target = {}", "no effect is aimed"),
        (ORDER, "needs effects"),
        (ORDER + 'effects = [{ do = "cancel" }]', "can be cancelled"),
        (ORDER + 'trigger = "move"\neffects = [{ do = "draw" }]', "trigger"),
        (UNIT.replace('nation = "usa"', ""), "needs a nation"),
        ('[decks.short]\nnation = "usa"\ncards = { jeep-patrol = 4 }', "deck short: a deck has 39"),
        ("", "no cards and no decks"),
        ("[cards", "end of document"),
    ],
)
def test_a_files_fault_is_named(tmp_path, text, fault):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ValueError, match=f"mine.toml.*{fault}"):
        Library([tmp_path / "mine.toml"])

"""A card's text, written from its effects, so that it cannot disagree with them."""

from collections.abc import Sequence
from functools import lru_cache

from games.kards import cards
from games.kards.cards import AnyEffect, Card, Filter
from games.kards.terms import Keyword

_TRIGGERS = {"attack": "attacks", "deploy": "is deployed", "move": "moves"}


def keyword_names(keywords: Sequence[Keyword], armor: int) -> list[str]:
    names = [keyword.capitalize() for keyword in keywords if keyword is not Keyword.HEAVY_ARMOR]
    return [*names, f"Heavy Armor {armor or 1}"] if armor or Keyword.HEAVY_ARMOR in keywords else names


@lru_cache(4096)
def text_of(card: Card) -> str:
    """Its effects, without its keywords."""
    heading = ""
    if card.trigger == "order":
        heading = "When the enemy plays an order: "
    elif card.trigger is not None:
        heading = f"When {_one(card.target or Filter())} {_TRIGGERS[card.trigger]}: "
    sections = (
        (heading, card.effects),
        ("Deployment: ", card.deployment),
        ("Destruction: ", card.destruction),
        ("At the start of your turn: ", card.turn_start),
    )
    return " ".join(title + _sentences(card, effects) for title, effects in sections if effects)


def _sentences(card: Card, effects: Sequence[AnyEffect]) -> str:
    sentences, target = [], "it" if card.trigger or card.target is None else _one(card.target)
    for effect in effects:
        whom = ""
        if isinstance(effect, cards.Aimed):
            named = {"target": target, "self": "this unit", "own_hq": "your HQ", "enemy_hq": "the enemy HQ"}
            whom = _many(effect.to, card.is_unit) if isinstance(effect.to, Filter) else named[effect.to]
            target = "it" if effect.to == "target" else target
        sentences.append(_sentence(effect, whom) + ".")
    return " ".join(sentences)


def _sentence(effect: AnyEffect, whom: str) -> str:
    match effect:
        case cards.Damage():
            return f"Deal {effect.amount} damage to {whom}"
        case cards.Heal():
            return f"Give {whom} +{effect.amount} defense" if "HQ" in whom else f"Repair {effect.amount} on {whom}"
        case cards.Buff():
            parts = [f"{effect.attack:+}/{effect.defense:+}"] if effect.attack or effect.defense else []
            parts += [f"{effect.operation_cost:+} operation cost"] if effect.operation_cost else []
            return f"Give {whom} {' and '.join(parts)}"
        case cards.Grant():
            return f"Give {whom} {keyword_names([effect.keyword], 1)[0]}"
        case cards.Aimed():
            return f"{type(effect).__name__} {whom}"
        case cards.Draw():
            return f"Draw {_count(effect.count, 'card')}"
        case cards.Discard():
            return f"The enemy discards {_count(effect.count, 'card')} at random"
        case cards.Gain():
            gains = (effect.kredits, "kredit"), (effect.slots, "kredit slot")
            return "Gain " + " and ".join(_count(count, noun) for count, noun in gains if count)
        case cards.Add():
            unit = effect.unit
            about = ", ".join(
                [f"{unit.attack}/{unit.defense} {unit.kind}", *keyword_names(unit.keywords, unit.heavy_armor)]
            )
            more = f". {text_of(unit)[:-1]}" if text_of(unit) else ""
            return f"Add {effect.count} {unit.name} ({about}{more}) to your support line"
        case cards.Cancel():
            return "Cancel it"


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count > 1)}"


def _noun(wanted: Filter, plural: bool) -> str:
    side = {"enemy": "enemy ", "friend": "friendly ", "any": ""}[wanted.side]
    noun = f"{side}{' or '.join(wanted.types)}{' ' * bool(wanted.types)}unit{'s' * plural}"
    noun += f" in the {wanted.line} line" if wanted.line else ""
    return noun + ("" if wanted.max_cost is None else f" costing {wanted.max_cost} or less")


def _one(wanted: Filter) -> str:
    noun = _noun(wanted, False)
    return f"{'an' if noun[0] in 'aei' else 'a'} {noun}{' or the enemy HQ' * wanted.hq}"


def _many(wanted: Filter, on_a_unit: bool) -> str:
    other = "other " * (on_a_unit and wanted.side != "enemy")
    if wanted.random:
        return f"{wanted.random} random {other}{_noun(wanted, wanted.random > 1)}{' or the enemy HQ' * wanted.hq}"
    return f"all {other}{_noun(wanted, True)}{' and the enemy HQ' * wanted.hq}"

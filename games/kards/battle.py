"""The whole state of a game, and the elementary changes to it. Stored: add fields only with defaults."""

from copy import copy

import msgspec
from msgspec.structs import replace

from games.kards.battlefield import Battlefield
from games.kards.cards import Card
from games.kards.terms import HAND_LIMIT, ROW_SIZE, Keyword
from games.kards.units import HQ, Piece, Unit


class Event(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Something that both players saw."""

    kind: str
    player: int  # whose card or turn it is
    name: str = ""
    id: str = ""  # of that unit, or "HQ"
    target: str = ""  # a name
    amount: int = 0
    target_id: str = ""


class Held(msgspec.Struct, frozen=True):
    card: Card
    armed: bool = False


class Side(msgspec.Struct):
    name: str
    kredits: int = 0  # as the opponent sees them
    reserved: int = 0  # the part of them that has paid for countermeasures
    slots: int = 0
    nation: str | None = None  # none in a game without cards
    hand: list[Held] = []
    deck: list[Card] = []  # the top is last
    spent: int = 0  # how many cards of its deck have left the game
    fatigue: int = 0
    plays: int = 0  # in this turn
    choosing: bool = False  # its mulligan is still to come
    beaten: bool = False

    @property
    def spendable(self) -> int:
        return self.kredits - self.reserved


class Battle(msgspec.Struct, eq=False):
    sides: tuple[Side, Side]
    field: Battlefield
    active: int = 0
    turn: int = 1  # counts full rounds
    phase: int = 0  # which half of the round
    events: list[Event] = []
    forgotten: int = 0  # how many events came before those

    @classmethod
    def between(cls, first: str, second: str) -> "Battle":
        return cls((Side(first), Side(second)), Battlefield(([HQ(first, 0)], [HQ(second, 1)])))

    @property
    def over(self) -> bool:
        return self.sides[0].beaten or self.sides[1].beaten

    @property
    def winner(self) -> int | None:
        one, other = self.sides
        return None if one.beaten == other.beaten else int(one.beaten)

    @property
    def in_mulligan(self) -> bool:
        return self.sides[0].choosing or self.sides[1].choosing

    def clone(self) -> "Battle":
        """Shares only what never changes."""
        one, other = (replace(side, hand=side.hand[:], deck=side.deck[:]) for side in self.sides)
        left, right = ([_clone(p) if type(p) is Unit else copy(p) for p in row] for row in self.field.support)
        field = Battlefield((left, right), [_clone(unit) for unit in self.field.front])
        return replace(self, sides=(one, other), field=field, events=self.events[:])

    def note(self, kind: str, piece: Piece, target: Piece | None = None, amount: int = 0) -> None:
        name, key = (target.name, target.key) if target else ("", "")
        self.events.append(Event(kind, piece.player, piece.name, piece.key, name, amount, key))

    def place(self, unit: Unit, player: int, position: int | None, how: str = "deployed") -> int:
        row, others = self.field.support[player], self.field.units(player)
        unit.start_new_turn()
        unit.owner, unit.player, unit.pinned = self.sides[player].name, player, 0
        unit.deployed_this_turn = True
        row.insert(index := len(row) if position is None else position, unit)
        if Keyword.ALPINE in unit.keywords:
            company = sum(Keyword.ALPINE in other.keywords for other in others)
            unit.grow(company, company)
        self.note(how, unit)
        return index

    def hurt(self, piece: Piece, amount: int) -> None:
        """A unit that this kills stays in its row until the dead are buried."""
        if amount <= 0:
            return
        if isinstance(piece, HQ):
            piece.defense -= amount
            self.sides[piece.player].beaten |= piece.defense <= 0
        else:
            piece.stats.current_defense -= amount
            piece.lose(Keyword.MOBILIZE)
        self.note("damaged", piece, amount=amount)

    def pin(self, unit: Unit) -> None:
        unit.pinned = 2 if unit.player == self.active else 1
        self.note("pinned", unit)

    def suppress(self, unit: Unit) -> None:
        unit.reset(suppressed=True)
        self.note("suppressed", unit)

    def retreat(self, unit: Unit) -> None:
        row = self.field.support[unit.player]
        falls_back = unit in self.field.front and len(row) < ROW_SIZE
        self.field.remove(unit)
        self.note("retreated" if falls_back else "returned", unit)
        if falls_back:
            row.append(unit)
        else:
            unit.reset(suppressed=False)
            self.take(unit.player, unit.card)

    def draw(self, player: int) -> None:
        side = self.sides[player]
        if side.deck:
            self.events.append(Event("drew", player))
            self.take(player, side.deck.pop())
        elif side.nation is not None:
            side.fatigue += 1
            self.events.append(Event("fatigue", player, amount=side.fatigue))
            self.hurt(self.field.hq(player), side.fatigue)

    def take(self, player: int, card: Card) -> None:
        if len(hand := self.sides[player].hand) < HAND_LIMIT:
            hand.append(Held(card))
        else:
            self.discard(player, card, "discarded")

    def discard(self, player: int, card: Card, how: str, target: Piece | None = None) -> None:
        self.sides[player].spent += bool(card.id)
        name, key = (target.name, target.key) if target else ("", "")
        self.events.append(Event(how, player, card.name, target=name, target_id=key))


def _clone(unit: Unit) -> Unit:
    twin = copy(unit)
    twin.stats = copy(unit.stats)
    return twin

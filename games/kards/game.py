"""KARDS as a plugin: a match with decks, on the engine's own rules."""

from collections import Counter
from collections.abc import Iterable
from random import Random

import msgspec
from aiohttp import web

from games.kards import actions, bot, hands
from games.kards.actions import AnyAction, EndTurn, Mulligan, Surrender
from games.kards.battle import Battle, Held
from games.kards.decks import Deck
from games.kards.library import Library
from games.kards.view import View, show_card, show_match
from gameserver import Context, Host, Rejected, TurnGame

LOG_LENGTH = 40


class Loadout(msgspec.Struct):
    deck: str | Deck | None = None  # by default one of the server's, at random


class Kards(TurnGame[Battle, AnyAction]):
    """Deploy units, hold the front line and break the enemy HQ. Unofficial."""

    title = "KARDS"
    name = "kards"
    min_players = 2
    max_players = 2
    turn_seconds = 90
    loadout_type = Loadout
    anytime = (Surrender,)

    def __init__(self) -> None:
        self.library = Library.from_environment()

    def check_loadout(self, loadout: Loadout) -> None:
        try:
            if loadout.deck is not None:
                self.library.deck(loadout.deck)
        except ValueError as error:
            raise Rejected("bad_deck", f"Bad deck: {error}") from None

    def setup(self, ctx: Context) -> Battle:
        battle = Battle.between(*ctx.names)
        choices = [
            (loadout and loadout.deck) or ctx.random.choice(list(self.library.decks)) for loadout in ctx.loadouts
        ]
        hands.deal(battle, [self.library.deck(choice) for choice in choices], ctx)
        return battle

    def to_act(self, state: Battle) -> list[int]:
        return [seat for seat in (0, 1) if state.sides[seat].choosing] if state.in_mulligan else [state.active]

    def turn_number(self, state: Battle) -> int:
        return 0 if state.in_mulligan else 2 * state.turn + state.phase

    def legal_actions(self, state: Battle, seat: int) -> list[AnyAction]:
        return actions.legal(state, seat)

    def validate(self, state: Battle, seat: int, action: AnyAction) -> None:
        actions.check(state, seat, action)

    def apply(self, state: Battle, seat: int, action: AnyAction, ctx: Context) -> None:
        before = len(state.events)
        actions.apply(state, seat, action, ctx)
        if before < len(state.events) > LOG_LENGTH:  # all of the last action stays
            old = min(before, len(state.events) - LOG_LENGTH)
            del state.events[:old]
            state.forgotten += old

    def on_timeout(self, state: Battle, seat: int, ctx: Context) -> AnyAction:
        return Mulligan() if state.in_mulligan else EndTurn()

    def on_leave(self, state: Battle, seat: int, ctx: Context) -> None:
        self.apply(state, seat, Surrender(), ctx)

    def view(self, state: Battle, seat: int | None) -> View:
        return show_match(state, seat)

    def result(self, state: Battle) -> list[int] | None:
        return [1 if state.winner in (seat, None) else 2 for seat in (0, 1)] if state.over else None

    def bot(self, state: Battle, seat: int, random: Random) -> AnyAction:
        return bot.choose(state, seat, random)

    def resample(self, state: Battle, seat: int, random: Random) -> Battle:
        """The rival's deck list is secret too, so its cards are drawn from all those of its nation."""
        battle = state.clone()
        own, rival = battle.sides[seat], battle.sides[1 - seat]
        own.deck.sort(key=lambda card: card.id)
        random.shuffle(own.deck)
        pool = [card for card in self.library.cards.values() if card.nation == rival.nation] or list(
            self.library.cards.values()
        )
        rival.hand = [Held(card) for card in random.choices(pool, k=len(rival.hand))]
        rival.deck, rival.reserved = random.choices(pool, k=len(rival.deck)), 0
        return battle

    def routes(self, host: Host) -> Iterable[web.RouteDef]:
        decks = {
            name: {"nation": nation, "cards": Counter(card.id for card in cards)}
            for name, (nation, cards) in self.library.decks.items()
        }
        body = msgspec.json.encode({"cards": list(map(show_card, self.library.cards.values())), "decks": decks})

        async def catalogue(request: web.Request) -> web.Response:
            return web.Response(body=body, content_type="application/json")

        return [web.get("/api/kards/cards", catalogue)]

"""Games that leak a secret or reveal one honestly. The line that the checker must name ends in `# wrong`."""

import msgspec
from gameserver_werewolf import Werewolf
from msgspec.structs import replace

from gameserver import Action, Rejected, TurnGame
from tests.tools.faulty import Quit, Sound, State, Take


class LeakyView(Sound):
    def view(self, state, seat):
        return {"table": {"total": sum(state.secrets)}}  # wrong


class LeakyActions(Sound):
    def legal_actions(self, state, seat):
        return [Take(min(state.stones, 1 + sum(state.secrets) % 2))]  # wrong


class LeakyTurn(Sound):
    def to_act(self, state):
        return [state.secrets.index(max(state.secrets))]  # wrong


class LeakyDeadline(Sound):
    def turn_deadline(self, state, seat):
        return 1000 * (13 - state.stones) + max(state.secrets) / 10  # wrong


class LeakyTurnNumber(Sound):
    def turn_number(self, state):
        return state.stones + sum(state.secrets) % 2  # wrong


class LeakyRefusal(Sound):
    def validate(self, state, seat, action):
        if action not in self.legal_actions(state, seat):
            raise Rejected("no", f"Not with {state.secrets[seat - 1]} next to you")  # wrong


class LeakyRefusalField(Sound):
    def validate(self, state, seat, action):
        if action not in self.legal_actions(state, seat):
            raise Rejected("no", best=max(state.secrets))  # wrong


class LeakyAudience(Sound):
    def chat_audience(self, state, seat):
        return None if state.secrets[seat] % 2 else []  # wrong


class LeakyHint(Sound):
    def then(self, state, action, ctx):
        ctx.say("hint", stones=state.stones, total=sum(state.secrets))  # wrong
        state.more.append(1)


class AnnouncesTheDeal(Sound):
    def setup(self, ctx):
        state = super().setup(ctx)
        ctx.emit("dealt", {"secrets": state.secrets})  # wrong
        return state


class AnnouncesTheNewDice(Sound):
    def then(self, state, action, ctx):
        state.secrets = [ctx.random.randint(1, 6) for _ in state.secrets]
        ctx.emit("rolled", state.secrets)  # wrong


class TellsEverySeat(Sound):
    def then(self, state, action, ctx):
        ctx.tell(range(ctx.seats), "psst", secret=state.secrets[0])  # wrong


class TellsTheWrongSeat(Sound):
    def then(self, state, action, ctx):
        ctx.tell([state.turn], "yours", secret=state.secrets[state.turn - 1])  # wrong


class IdleResample(Sound):
    def resample(self, state, seat, random):  # wrong
        return replace(state)


class NoResample(Sound):
    resample = TurnGame.resample

    def view(self, state, seat):  # wrong
        return {"stones": state.stones, "own": None if seat is None else state.secrets[seat]}


class ShowsAllButKnowsYou(NoResample):
    def view(self, state, seat):
        return {"stones": state.stones, "secrets": state.secrets, "you": seat, "your_turn": seat == state.turn}


class ThrowsADieForShow(Sound):
    def setup(self, ctx):
        ctx.say("greeting", number=ctx.random.randrange(3))
        return super().setup(ctx)

    def then(self, state, action, ctx):
        state.secrets = [ctx.random.randrange(3) for _ in state.secrets]
        ctx.emit("die", ctx.random.randrange(3))


class AnswersThePeeker(Sound):
    def apply(self, state, seat, action, ctx):
        super().apply(state, seat, action, ctx)
        ctx.tell([seat], "you_see", secret=state.secrets[seat - 1])


class LeaksWhenLate(Sound):
    def on_timeout(self, state, seat, ctx):
        ctx.say("took", secret=state.secrets[seat])  # wrong
        return Take(1)

    def then(self, state, action, ctx):
        ctx.say("took", count=action.count)


class LeaksAtAnyTime(Sound):
    anytime = (Quit,)

    def validate(self, state, seat, action):
        if action != Quit():
            super().validate(state, seat, action)

    def apply(self, state, seat, action, ctx):
        if action == Quit():
            ctx.say("sighs", secret=state.secrets[seat])  # wrong
        else:
            super().apply(state, seat, action, ctx)


# Coming and going


class SaysGoodbye(Sound):
    """`by_seat` has those who have left."""

    def to_act(self, state):
        seated = [seat for seat in range(len(state.secrets)) if seat not in state.by_seat]
        return [seated[state.stones % len(seated)]] if seated else []

    def on_leave(self, state, seat, ctx):
        state.by_seat[seat] = 0
        self.left(state, seat, ctx)

    def left(self, state, seat, ctx):
        ctx.say("left", player=ctx.names[seat])


class TellsTheLeaversSecret(SaysGoodbye):
    def left(self, state, seat, ctx):
        ctx.say("left", secret=state.secrets[seat])  # wrong


class OpensTheLeaversSecret(SaysGoodbye):
    def left(self, state, seat, ctx):
        ctx.say("left", secret=state.secrets[seat])
        state.secrets[seat] = 0


class DealsToNewcomers(SaysGoodbye):
    min_players, max_players = 2, 4

    def room_policy(self, options, default, *, public):
        return replace(default, open_table=True, bots=False)

    def setup(self, ctx):
        return State(40, [])

    def on_join(self, state, seat, ctx):
        state.by_seat.pop(seat, None)
        state.secrets[seat : seat + 1] = [ctx.random.randrange(1000)]
        ctx.emit("yours", state.secrets[seat], to=[seat])
        if state.stones < 40:
            self.joined_late(state, seat, ctx)

    def joined_late(self, state, seat, ctx):
        ctx.say("joined", player=ctx.names[seat])


class TellsTheNewcomersSecret(DealsToNewcomers):
    def joined_late(self, state, seat, ctx):
        ctx.emit("joined", {"secret": state.secrets[seat]})  # wrong


class TellsAnOldSecretOnAJoin(DealsToNewcomers):
    def joined_late(self, state, seat, ctx):
        ctx.say("joined", secret=state.secrets[seat - 1])  # wrong


class TellsOnlyTheNewcomerSomethingNew(DealsToNewcomers):
    """The one other player knows their own secret already."""

    max_players = 2

    def joined_late(self, state, seat, ctx):
        for other, secret in enumerate(state.secrets):
            if other != seat and other not in state.by_seat:
                ctx.say("joined", secret=secret)  # wrong


class TellsASecretAsATableIsLeft(DealsToNewcomers):
    def left(self, state, seat, ctx):
        ctx.emit("left", {"secret": state.secrets[seat]})  # wrong


# Answers that everybody is meant to hear


class Fire(Action, tag="fire"):
    cell: int


class Sea(msgspec.Struct):
    ships: list[list[int]]
    shots: list[list[int]]
    """At the ships of each seat."""
    hits: list[list[int]]


class ForgetsItsAnswers(TurnGame[Sea, Fire]):
    """Its `resample` moves a ship that has been hit."""

    name = "faulty"
    min_players, max_players = 2, 2

    def setup(self, ctx):
        return Sea([ctx.random.sample(range(9), 4) for _ in range(2)], [[], []], [[], []])

    def to_act(self, state):
        return [sum(map(len, state.shots)) % 2]

    def legal_actions(self, state, seat):
        return [Fire(cell) for cell in range(9) if cell not in state.shots[1 - seat]]

    def apply(self, state, seat, action, ctx):
        state.shots[1 - seat].append(action.cell)
        ctx.say("hit" if action.cell in state.ships[1 - seat] else "miss")  # wrong

    def view(self, state, seat):
        return {"shots": state.shots, "ships": None if seat is None else state.ships[seat]}

    def result(self, state):
        return [1, 1] if len(state.shots[0]) == 5 else None

    def resample(self, state, seat, random):
        ships = list(state.ships)
        ships[1 - seat] = self.hide_ships(state, 1 - seat, random)
        return replace(state, ships=ships)

    def hide_ships(self, state, owner, random):
        return random.sample(range(9), 4)


class StoresItsAnswers(ForgetsItsAnswers):
    """It follows the advice in the report, and no more."""

    def apply(self, state, seat, action, ctx):
        super().apply(state, seat, action, ctx)
        if action.cell in state.ships[1 - seat]:
            state.hits[1 - seat].append(action.cell)


class DealsWhatFitsItsAnswers(ForgetsItsAnswers):
    def hide_ships(self, state, owner, random):
        hit = [cell for cell in state.ships[owner] if cell in state.shots[owner]]
        untried = [cell for cell in range(9) if cell not in state.shots[owner]]
        return random.sample(hit + random.sample(untried, 4 - len(hit)), 4)


class AnswersTooMuch(StoresItsAnswers):
    def apply(self, state, seat, action, ctx):
        super().apply(state, seat, action, ctx)
        ctx.emit("splash", {"distance": min(state.ships[1 - seat]) - action.cell})  # wrong


# Cards


class Draw(Action, tag="draw"):
    pass


class Play(Action, tag="play"):
    slot: int


class Bid(Action, tag="bid"):
    amount: int


class Cards(msgspec.Struct):
    deck: list[int]
    hands: list[list[int]]
    bids: list[int]
    shown: list[int] = []
    """The seats whose hands are open."""
    moves: int = 0


class CardGame(TurnGame[Cards, Draw | Play | Bid]):
    """It tells a drawn card to its owner, and names a played one, which goes under the deck."""

    name = "faulty"
    min_players, max_players = 2, 3

    def setup(self, ctx):
        deck = ctx.random.sample(range(100, 120), 20)
        return Cards(deck, [[deck.pop(), deck.pop()] for _ in range(ctx.seats)], [0] * ctx.seats)

    def to_act(self, state):
        return [state.moves % len(state.hands)]

    def legal_actions(self, state, seat):
        return [Draw(), *map(Play, range(len(state.hands[seat]))), Bid(1), Bid(2)]

    def apply(self, state, seat, action, ctx):
        state.moves += 1
        match action:
            case Draw():
                state.hands[seat].append(state.deck.pop())
                self.drew(state, seat, ctx)
            case Play(slot):
                state.deck.insert(0, state.hands[seat].pop(slot))
                ctx.say("played", card=state.deck[0])
            case Bid(amount):
                state.bids[seat] = amount
                self.bid(state, seat, ctx)

    def drew(self, state, seat, ctx):
        ctx.emit("drew", {"card": state.hands[seat][-1]}, to=[seat])

    def bid(self, state, seat, ctx):
        ctx.say("has_bid", player=ctx.names[seat])

    def view(self, state, seat):
        own = {} if seat is None else {"hand": state.hands[seat], "bid": state.bids[seat]}
        return {"sizes": [len(hand) for hand in state.hands], "moves": state.moves, **own}

    def result(self, state):
        return [1] * len(state.hands) if state.moves >= 12 else None

    def resample(self, state, seat, random):
        """It shuffles the true cards, so one seed does not give one deal."""
        known = [seat, *state.shown]
        unseen = state.deck + [card for other, hand in enumerate(state.hands) if other not in known for card in hand]
        random.shuffle(unseen)
        hands = [hand if other in known else [unseen.pop() for _ in hand] for other, hand in enumerate(state.hands)]
        bids = [bid if other == seat else random.randrange(3) for other, bid in enumerate(state.bids)]
        return replace(state, deck=unseen, hands=hands, bids=bids)


class OpensAHand(CardGame):
    """Only the event shows the hand, and `resample` keeps it from then on."""

    def bid(self, state, seat, ctx):
        state.shown = sorted({*state.shown, seat})
        ctx.emit("showdown", state.hands[seat])


class OpensTheBids(CardGame):
    def bid(self, state, seat, ctx):
        ctx.emit("bids", state.bids)
        state.bids = [0] * ctx.seats


class LosesACardByChance(CardGame):
    def bid(self, state, seat, ctx):
        if hand := state.hands[seat]:
            state.deck.insert(0, hand.pop(ctx.random.randrange(len(hand))))
            ctx.say("lost", card=state.deck[0])


class ShowsTheDrawnCard(CardGame):
    def drew(self, state, seat, ctx):
        ctx.emit("drew", {"seat": seat, "card": state.hands[seat][-1]})  # wrong


class WritesTheDrawnCard(CardGame):
    def drew(self, state, seat, ctx):
        ctx.say(f"{ctx.names[seat]} draws the {state.hands[seat][-1]}")  # wrong


class SaysTheBid(CardGame):
    def bid(self, state, seat, ctx):
        ctx.say("has_bid", amount=state.bids[seat])  # wrong


class HidesOnlyChoices(CardGame):
    resample = TurnGame.resample

    def setup(self, ctx):
        return Cards(list(range(20)), [[] for _ in range(ctx.seats)], [0] * ctx.seats)

    def legal_actions(self, state, seat):
        return [Bid(1), Bid(2)]

    def view(self, state, seat):  # wrong
        return {"moves": state.moves}


# Secret turns


class Village(msgspec.Struct):
    roles: list[str]
    bites: int = 0


class Night(TurnGame[Village, Draw]):
    name = "faulty"
    min_players, max_players = 3, 4

    def room_policy(self, options, default, *, public):
        return replace(default, secret_turns=True)

    def setup(self, ctx):
        return Village(ctx.random.sample(["wolf"] + ["villager"] * (ctx.seats - 1), ctx.seats))

    def to_act(self, state):
        return [state.roles.index("wolf")]

    def legal_actions(self, state, seat):
        return [Draw()]

    def apply(self, state, seat, action, ctx):
        state.bites += 1
        ctx.say("howl")

    def chat_audience(self, state, seat):
        return [seat] if state.roles[seat] == "wolf" else []

    def view(self, state, seat):
        return {"bites": state.bites, "role": None if seat is None else state.roles[seat]}

    def result(self, state):
        return [1] * len(state.roles) if state.bites >= 4 else None

    def resample(self, state, seat, random):
        roles = state.roles[:seat] + state.roles[seat + 1 :]
        random.shuffle(roles)
        return replace(state, roles=[*roles[:seat], state.roles[seat], *roles[seat:]])


class NamesTheWolf(Night):
    def apply(self, state, seat, action, ctx):
        state.bites += 1
        ctx.say("howl", player=ctx.names[seat])  # wrong


class NamesWhoActsAtNight(Werewolf):
    """Its `resample` blanks the night's choices, and does not make up others."""

    name = "faulty"

    def apply(self, state, seat, action, ctx):
        super().apply(state, seat, action, ctx)
        ctx.emit("acted", {"seat": seat})  # wrong


class IntroducesTheWolf(Night):
    def setup(self, ctx):
        state = super().setup(ctx)
        ctx.say("beware", player=ctx.names[state.roles.index("wolf")])  # wrong
        return state


class SecretTurnsInPrivateRoomsOnly(Night):
    def room_policy(self, options, default, *, public):
        return replace(default, secret_turns=not public)

    def to_act(self, state):
        return [state.roles.index("wolf")]  # wrong

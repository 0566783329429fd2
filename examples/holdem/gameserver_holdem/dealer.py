"""What the dealer does: seat the players, deal, pass the turn, and pay the winners."""

from gameserver import Context
from gameserver_holdem import betting
from gameserver_holdem.cards import DECK, strength
from gameserver_holdem.pots import build_pots, return_uncalled_bet, share_out
from gameserver_holdem.state import LastHand, Player, Pot, ShownHand, State, clockwise

SECONDS_BETWEEN_HANDS = 3
PLAY_CHIPS_IN_BIG_BLINDS = 100


def sit_down(state: State, seat: int, ctx: Context) -> None:
    """A newcomer is dealt in from the next hand."""
    _forget_leavers(state)
    stake = ctx.stakes[seat]
    # Somebody who returns during the hand that they left still has their old bets in its pot.
    player = state.players.setdefault(seat, Player(chips=0, is_bot=stake is None))
    player.chips, player.has_left = stake or _play_chips(state), False
    if state.turn is None and state.deal_at is None:
        state.deal_at = ctx.now + SECONDS_BETWEEN_HANDS


def stand_up(state: State, seat: int, ctx: Context) -> None:
    """Leaving folds the hand, even one that is all-in. The player stays in the state, to be asked for their chips."""
    player = state.players[seat]
    player.has_left = True
    if player.in_hand:
        player.folded = True
        move_on(state, ctx)


def deal(state: State, ctx: Context) -> None:
    """With fewer than two who have chips, the table waits for somebody to sit down."""
    state.deal_at = None
    _forget_leavers(state)
    if state.play_chips:
        for player in state.players.values():
            player.chips = player.chips or _play_chips(state)
    seats = sorted(seat for seat, player in state.players.items() if player.chips)
    if len(seats) < 2:
        return
    state.hand_number += 1
    state.deck = ctx.random.sample(DECK, len(DECK))
    for seat in seats:
        state.players[seat].cards = _draw(state, 2)
    betting.begin_round(state)
    _post_blinds(state, seats)
    move_on(state, ctx)


def move_on(state: State, ctx: Context) -> None:
    """Give the turn to whoever must act. While nobody must, deal the next cards, and at last end the hand."""
    while len(state.contenders) > 1:
        waiting = [seat for seat in state.contenders if betting.must_act(state, seat)]
        if waiting:
            if state.turn not in waiting:
                state.turn = clockwise(waiting, after=state.turn)[0]
            return
        if len(state.board) == 5:
            break
        state.board += _draw(state, 1 if state.board else 3)
        betting.begin_round(state)
        state.turn = state.contenders[0]
    _end_hand(state, ctx)


def _post_blinds(state: State, seats: list[int]) -> None:
    """The big blind moves on by one player and the rest follow it, so that nobody pays it twice in a row."""
    big = seats[-1] if state.big_blind_seat is None else clockwise(seats, after=state.big_blind_seat)[0]
    others = clockwise(seats, after=big)[:-1]
    small = others[-1]
    # Heads-up, the button posts the small blind.
    state.button = small if len(seats) == 2 else others[-2]
    state.big_blind_seat, state.turn = big, others[0]
    betting.put_in(state.players[small], state.big_blind // 2)
    betting.put_in(state.players[big], state.big_blind)
    # The others owe a whole big blind, even if its player could not pay it.
    state.bet = state.big_blind


def _end_hand(state: State, ctx: Context) -> None:
    return_uncalled_bet(state)
    ending = _showdown(state) if len(state.contenders) > 1 else LastHand(state.board, [], build_pots(state))
    for seat, chips in share_out(ending.pots).items():
        state.players[seat].chips += chips
        ctx.say("wins", player=ctx.names[seat], chips=chips)
    for seat in state.contenders:
        if not state.players[seat].chips and not state.play_chips:
            ctx.tell([seat], "out_of_chips")
    state.last_hand = ending
    state.players = {seat: Player(each.chips, each.is_bot, each.has_left) for seat, each in state.players.items()}
    state.turn, state.deck, state.board, state.bet = None, [], [], 0
    state.deal_at = ctx.now + SECONDS_BETWEEN_HANDS


def _showdown(state: State) -> LastHand:
    """All who are still in show their cards. Each pot goes to the best hands among those that can win it."""
    hands = {seat: strength(state.players[seat].cards + state.board) for seat in state.contenders}
    won = []
    for pot in build_pots(state):
        best = max(hands[seat] for seat in pot.seats)
        won.append(Pot(pot.chips, [seat for seat in pot.seats if hands[seat] == best]))
    shown = [ShownHand(seat, state.players[seat].cards, hand.category.name.lower()) for seat, hand in hands.items()]
    return LastHand(state.board, shown, won)


def _draw(state: State, count: int) -> list[str]:
    return [state.deck.pop() for _ in range(count)]


def _play_chips(state: State) -> int:
    return PLAY_CHIPS_IN_BIG_BLINDS * state.big_blind


def _forget_leavers(state: State) -> None:
    """One who was dealt into the running hand is kept until it is over."""
    state.players = {seat: player for seat, player in state.players.items() if player.cards or not player.has_left}

"""A round of betting: who must act, what they may do, and what it costs."""

from gameserver import Action, Rejected
from gameserver_holdem.state import Player, State


class Fold(Action, tag="fold"):
    pass


class Check(Action, tag="check"):
    pass


class Call(Action, tag="call"):
    pass


class Raise(Action, tag="raise"):
    """The first bet of a round is a raise too, from nothing."""

    to: int
    """The player's whole bet in this round."""


Move = Fold | Check | Call | Raise


def begin_round(state: State) -> None:
    state.bet, state.full_raise = 0, state.big_blind
    for player in state.players.values():
        player.bet, player.acted_at = 0, None


def must_act(state: State, seat: int) -> bool:
    player, rivals = state.players[seat], _rivals(state, seat)
    if not player.in_hand or not player.chips:
        return False
    if not any(rival.chips for rival in rivals):
        # Nobody could answer a bet, so all that is left to decide is whether to call an all-in.
        return any(rival.bet > player.bet for rival in rivals)
    return player.acted_at is None or player.bet < state.bet


def to_call(state: State, seat: int) -> int:
    player = state.players[seat]
    return min(state.bet - player.bet, player.chips)


def raises(state: State, seat: int) -> range:
    """The amounts that the seat may raise to."""
    player = state.players[seat]
    all_in = player.bet + player.chips
    # An all-in of less than a full raise does not let those who have already acted raise again.
    is_open = player.acted_at is None or state.bet - player.acted_at >= state.full_raise
    can_be_answered = any(rival.bet + rival.chips > state.bet for rival in _rivals(state, seat))
    if not is_open or not can_be_answered or all_in <= state.bet:
        return range(0)
    return range(min(state.bet + state.full_raise, all_in), all_in + 1)


def usual_moves(state: State, seat: int) -> list[Move]:
    """Of the many raises, this has the smallest, one of the pot's size, and all-in."""
    owed = to_call(state, seat)
    moves: list[Move] = [Fold(), Call() if owed else Check()]
    if allowed := raises(state, seat):
        sizes = {allowed[0], state.bet + state.pot + owed, allowed[-1]}
        moves += [Raise(to) for to in sorted(sizes) if to in allowed]
    return moves


def validate(state: State, seat: int, move: Move) -> None:
    owed, allowed = to_call(state, seat), raises(state, seat)
    match move:
        case Check() if owed:
            raise Rejected("cannot_check", chips=owed)
        case Call() if not owed:
            raise Rejected("nothing_to_call")
        case Raise() if not allowed:
            raise Rejected("cannot_raise")
        case Raise(to) if to not in allowed:
            raise Rejected("bad_raise", least=allowed[0], most=allowed[-1])


def play(state: State, seat: int, move: Move) -> None:
    player = state.players[seat]
    match move:
        case Fold():
            player.folded = True
        case Call():
            put_in(player, to_call(state, seat))
        case Raise(to):
            put_in(player, to - player.bet)
            state.full_raise = max(state.full_raise, to - state.bet)
            state.bet = to
    player.acted_at = state.bet


def put_in(player: Player, chips: int) -> None:
    """A player who has fewer goes all-in."""
    chips = min(chips, player.chips)
    player.chips -= chips
    player.bet += chips
    player.in_pot += chips


def _rivals(state: State, seat: int) -> list[Player]:
    return [player for other, player in state.players.items() if other != seat and player.in_hand]

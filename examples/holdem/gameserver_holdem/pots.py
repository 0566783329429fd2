"""The main pot and the side pots, and how each is shared."""

from collections import Counter

from gameserver_holdem.state import Pot, State


def build_pots(state: State) -> list[Pot]:
    """The main pot comes first. A player can win from each of the others as much as they have bet themselves."""
    contenders = state.contenders
    levels = sorted({state.players[seat].in_pot for seat in contenders})
    pots, taken = [], 0
    for level in levels:
        # Somebody who has left may have bet more than all who remain. The last pot gets that too.
        is_last = level == levels[-1]
        reached = state.pot if is_last else sum(min(player.in_pot, level) for player in state.players.values())
        pots.append(Pot(reached - taken, [seat for seat in contenders if state.players[seat].in_pot >= level]))
        taken = reached
    return pots


def share_out(pots: list[Pot]) -> Counter[int]:
    """What each seat gets if each pot is split among its seats. Odd chips go one each, from the left of the button."""
    shares: Counter[int] = Counter()
    for pot in pots:
        each, odd_chips = divmod(pot.chips, len(pot.seats))
        for position, seat in enumerate(pot.seats):
            shares[seat] += each + 1 if position < odd_chips else each
    return shares


def return_uncalled_bet(state: State) -> None:
    """Only a player who is still in the hand gets it back."""
    highest, second, *_ = sorted(state.players.values(), key=lambda player: player.in_pot, reverse=True)
    if highest.in_hand:
        highest.chips += highest.in_pot - second.in_pot
        highest.in_pot = second.in_pot

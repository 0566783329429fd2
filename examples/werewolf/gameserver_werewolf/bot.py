"""A bot that follows the crowd. It is given only its seat's view, so it cannot cheat."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from gameserver_werewolf.actions import Choice, Inspect
from gameserver_werewolf.knowledge import View
from gameserver_werewolf.state import team_of


def choose(view: View, legal: Sequence[Choice], random: Random) -> Choice:
    assert view.seat is not None
    teams = [role and team_of(role) for role in view.roles]
    own_team = teams[view.seat]
    times_named = Counter(view.choices)

    def appeal(choice: Choice) -> tuple[float, ...]:
        team = teams[choice.target]
        if isinstance(choice, Inspect):
            return team is None, random.random()
        is_known_enemy = team not in (own_team, None)
        return is_known_enemy, team != own_team, times_named[choice.target], random.random()

    return max(legal, key=appeal)

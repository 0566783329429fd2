"""Outside a contest, the teams' votes choose the arena's next world."""

from collections import Counter
from collections.abc import Mapping
from random import Random

from games.magcarp.state import State
from games.magcarp.worlds import World
from gameserver import Schedule


class Voting(Schedule[State]):
    def on_ban(self, state: State, account: int) -> None:
        state.votes.pop(account, None)


def next_world(previous: State, worlds: Mapping[str, World], first: World, random: Random) -> str:
    if votes := Counter(world for world in previous.votes.values() if world in worlds):
        return random.choice([world for world, count in votes.items() if count == max(votes.values())])
    # A bot is written for one rule set, so only a vote brings the other.
    alike = [world.id for world in worlds.values() if world.config.rules == first.config.rules]
    return random.choice([world for world in alike if world != previous.world.id] or alike)

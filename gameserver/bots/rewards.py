"""What the end of a playout is worth to each seat: 0 for the worst, 1 for a win. Teammates get the same."""

from collections.abc import Mapping, Sequence

DRAW = 0.5


class Rewards:
    def __init__(self, teams: Sequence[int]) -> None:
        self.draw = [DRAW] * len(teams)
        self._teams = teams
        self._members: dict[int, list[int]] = {}
        for seat, team in enumerate(teams):
            self._members.setdefault(team, []).append(seat)
        # Most games have few different results, and a search meets each of them many times.
        self._by_places: dict[tuple[int, ...], list[float]] = {}

    def for_places(self, places: Sequence[int]) -> Sequence[float]:
        """A team has the best place of its seats."""
        key = tuple(places)
        rewards = self._by_places.get(key)
        if rewards is None:
            best = {team: min(places[seat] for seat in seats) for team, seats in self._members.items()}
            all_places = list(best.values())
            rewards = self._by_places[key] = [_share_beaten(best[team], all_places) for team in self._teams]
        return rewards

    def for_stakes(self, before: Mapping[int, int], after: Mapping[int, int]) -> Sequence[float]:
        """Each chip counts the same. Losing as much as the largest stake gives 0, and winning that much gives 1."""
        scale = 2 * max(1, *before.values())
        gains = dict.fromkeys(self._members, 0.0)
        for seat, value in before.items():
            team = self._teams[seat]
            gains[team] += (after[seat] - value) / len(self._members[team])
        return [DRAW + gains[team] / scale for team in self._teams]


def _share_beaten(place: int, places: Sequence[int]) -> float:
    """The share of its rivals that a team beat, with a tie as half. A team that has no rival gets 1 / place."""
    rivals = len(places) - 1
    if not rivals:
        return 1 / place
    beaten = sum(other > place for other in places)
    tied = sum(other == place for other in places) - 1
    return (beaten + tied / 2) / rivals

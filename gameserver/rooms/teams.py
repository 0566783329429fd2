"""Splits the players of a public match into teams that keep each party together and are as level as they can be."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.rooms.policy import RoomPolicy
from gameserver.rooms.seats import MAX_BOTS

# Skills are counted from this one. The ratings add up a team's skills, and take a bot for a newcomer.
NEWCOMER_SKILL = 25
# A search for the best split ends after this many steps, divided by the number of teams.
MAX_STEPS = 20_000


class Entrant(msgspec.Struct, frozen=True, array_like=True):
    """A party, or a player who has searched alone."""

    accounts: tuple[int, ...]
    skill: float
    """Their mean, above or below a newcomer's."""


class Layout(NamedTuple):
    """The shapes that a game's public matches may have. A game without teams counts as having one."""

    teams: int
    fewest_players: int
    most_seats: int
    most_bots: int

    @classmethod
    def of(cls, plugin: Plugin, policy: RoomPolicy) -> "Layout":
        seats = plugin.game.max_players
        # Every turn game has a bot. The one that a realtime game inherits only stands still.
        has_bots = policy.bots and (not plugin.realtime or plugin.overrides("bot"))
        return cls(min(policy.teams or 1, seats), plugin.fewest_matched, seats, MAX_BOTS if has_bots else 0)

    def team_sizes(self, seats: int) -> tuple[int, ...]:
        """The largest come first."""
        smaller, larger_teams = divmod(seats, self.teams)
        return tuple(smaller + (team < larger_teams) for team in range(self.teams))

    def seat_counts(self, players: int) -> list[int]:
        """How many seats a match of so many may have, the best first. Bots come only to make the teams equal."""
        most = min(self.most_seats, players + self.most_bots)
        return [seats for seats in range(players, most) if seats < self.teams or seats % self.teams == 0] + [most]

    def has_enough(self, players: int, entrants: int) -> bool:
        """A party needs somebody to meet, unless a single player would get a match alone too."""
        return players >= self.fewest_players and (entrants > 1 or self.fewest_players == 1)


class Lineup(NamedTuple):
    team_of: dict[int, int]
    """By account."""
    bots: list[int]
    """The team of each bot that fills a seat."""


class _Team(NamedTuple):
    strength: float
    """With a newcomer in each free seat."""
    free: int


class _Split(NamedTuple):
    teams: tuple[_Team, ...]
    chosen: tuple[int, ...]
    """The team of each entrant that has one so far."""

    @property
    def gap(self) -> float:
        return max(self.teams).strength - min(self.teams).strength

    def adding(self, entrant: Entrant, number: int) -> "_Split":
        size, before = len(entrant.accounts), self.teams[number]
        after = _Team(before.strength + size * entrant.skill, before.free - size)
        return _Split((*self.teams[:number], after, *self.teams[number + 1 :]), (*self.chosen, number))


def line_up(layout: Layout, entrants: Sequence[Entrant]) -> Lineup | None:
    """With the fewest bots, the teams whose strongest and weakest are closest. None if the entrants make no match."""
    players = sum(len(entrant.accounts) for entrant in entrants)
    if not layout.has_enough(players, len(entrants)):
        return None
    # Those who are hardest to place go first, so that the last ones can make up for them.
    ordered = sorted(entrants, key=lambda entrant: (-len(entrant.accounts), -abs(entrant.skill)))
    for seats in layout.seat_counts(players):
        if (split := _best_split(ordered, layout.team_sizes(seats))) is not None:
            placed = zip(ordered, split.chosen, strict=True)
            team_of = {account: team for entrant, team in placed for account in entrant.accounts}
            return Lineup(team_of, [number for number, team in enumerate(split.teams) for _ in range(team.free)])
    return None


def _best_split(entrants: Sequence[Entrant], sizes: Sequence[int]) -> _Split | None:
    # Without skills far fewer splits differ, so this finds one even where the full search would run out of steps.
    any_split = next(_splits([Entrant(entrant.accounts, 0) for entrant in entrants], sizes), None)
    if any_split is None:
        return None
    fallback = _empty_split(sizes)
    for entrant, team in zip(entrants, any_split.chosen, strict=True):
        fallback = fallback.adding(entrant, team)
    return min([*_splits(entrants, sizes), fallback], key=lambda split: split.gap)


def _empty_split(sizes: Sequence[int]) -> _Split:
    return _Split(tuple(_Team(size * NEWCOMER_SKILL, size) for size in sizes), ())


def _splits(entrants: Sequence[Entrant], sizes: Sequence[int]) -> Iterator[_Split]:
    """Depth first, the most promising choice first. Of splits that differ only in the teams' order, it gives one."""
    empty = _empty_split(sizes)
    untried = [(empty, team) for team in _teams_for(entrants[0], empty)]
    seen: set[tuple[_Team, ...]] = set()
    steps = len(entrants) + MAX_STEPS // len(sizes)
    while untried and len(seen) < steps:
        before, team = untried.pop()
        split = before.adding(entrants[len(before.chosen)], team)
        if (shape := tuple(sorted(split.teams))) in seen:
            continue
        seen.add(shape)
        if len(split.chosen) == len(entrants):
            yield split
        else:
            untried += [(split, team) for team in _teams_for(entrants[len(split.chosen)], split)]


def _teams_for(entrant: Entrant, split: _Split) -> list[int]:
    """Those with space, the most promising last: a weak team for the strong, and a strong one for the weak."""
    alike = {team: number for number, team in reversed(list(enumerate(split.teams)))}
    with_space = [team for team in alike if team.free >= len(entrant.accounts)]
    with_space.sort(key=lambda team: (-team.strength * entrant.skill, team.free))
    return [alike[team] for team in with_space]

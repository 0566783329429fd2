"""Each account's wins, draws and losses in each game's rated matches, and its skill by openskill's Plackett-Luce."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from openskill.models import PlackettLuce
from sqlalchemy import Connection, bindparam, delete, insert, select

from gameserver.rooms.results import Result
from gameserver.storage.schema import accounts, ratings


class _Skill(NamedTuple):
    mu: float
    sigma: float
    """How uncertain `mu` is."""


_MODEL = PlackettLuce()
_NEWCOMER = _Skill(_MODEL.mu, _MODEL.sigma)
_COUNTS = "games", "wins", "draws", "losses"
_OF_ACCOUNT = select(ratings.c.game, ratings.c.mu).where(ratings.c.account == bindparam("of"))

Rated = list[tuple[int, str, float]]
"""Each account whose rating changed, the game, and how far its skill now is above a newcomer's."""


def read_all(connection: Connection, account: int) -> dict[str, float]:
    """By game, how far the account's skill is above a newcomer's."""
    return {row.game: row.mu - _MODEL.mu for row in connection.execute(_OF_ACCOUNT, {"of": account})}


def rate(connection: Connection, game: str, result: Result) -> Rated:
    """Bots and deleted accounts are not rated, and neither is a match with no rated player on a second team."""
    seat_of = {line.account: seat for seat, line in enumerate(result.standings) if line.account is not None}
    players = connection.scalars(select(accounts.c.id).where(accounts.c.id.in_(seat_of))).all()
    teams = _teams_of(result)
    if len({teams[seat_of[player]] for player in players}) < 2:
        return []

    theirs = (ratings.c.game == game) & ratings.c.account.in_(players)
    old = {row.account: row for row in connection.execute(select(ratings).where(theirs))}
    skills = {seat_of[each]: _Skill(old[each].mu, old[each].sigma) if each in old else _NEWCOMER for each in players}
    new_skills, counted_as = _new_skills(result, skills), _counted_as(result)

    rows = []
    rated: Rated = []
    for player in players:
        new = new_skills[seat_of[player]]
        counts = {name: getattr(old[player], name) if player in old else 0 for name in _COUNTS}
        counts["games"] += 1
        counts[counted_as[seat_of[player]]] += 1
        rating = _MODEL.rating(*new).ordinal()
        rows.append({"account": player, "game": game, "mu": new.mu, "sigma": new.sigma, "rating": rating, **counts})
        before = old[player].rating if player in old else _MODEL.rating().ordinal()
        result.rating_changes[player] = round(rating - before, 2)
        rated.append((player, game, new.mu - _MODEL.mu))
    connection.execute(delete(ratings).where(theirs))
    connection.execute(insert(ratings), rows)
    return rated


def _teams_of(result: Result) -> Sequence[int]:
    """Each seat's team. In a match without teams, each seat is a team of one."""
    return result.teams or range(len(result.standings))


def _team_places(result: Result) -> dict[int, int]:
    """A team has the best place of its seats. The room has already put those who quit last."""
    places: dict[int, int] = {}
    for team, line in zip(_teams_of(result), result.standings, strict=True):
        places[team] = min(line.place, places.get(team, line.place))
    return places


def _counted_as(result: Result) -> list[str]:
    """For each seat, the count that the match adds to. Bots' places matter here: who comes behind a bot has not won."""
    places = _team_places(result)
    best = min(places.values())
    at_the_top = "draws" if max(places.values()) == best else "wins"
    seats = zip(_teams_of(result), result.standings, strict=True)
    return [at_the_top if places[team] == best and not line.quit else "losses" for team, line in seats]


def _new_skills(result: Result, skills: Mapping[int, _Skill]) -> dict[int, _Skill]:
    """`skills` has the seats that are rated. One who quit on a team is rated as if that team had come last."""
    teams, places = _teams_of(result), _team_places(result)
    new = _update_skills(teams, places, skills)
    quitters = [seat for seat in skills if result.standings[seat].quit]
    teams_that_played_on = {team for team, line in zip(teams, result.standings, strict=True) if not line.quit}
    for team in teams_that_played_on & {teams[seat] for seat in quitters}:
        as_if_last = _update_skills(teams, places | {team: max(places.values()) + 1}, skills)
        new |= {seat: as_if_last[seat] for seat in quitters if teams[seat] == team}
    # Outlasting another quitter is no win.
    return new | {seat: skills[seat] for seat in quitters if new[seat].mu > skills[seat].mu}


def _update_skills(teams: Sequence[int], places: Mapping[int, int], skills: Mapping[int, _Skill]) -> dict[int, _Skill]:
    """The model adds up a team's skills, so a teammate who is not rated, such as a bot, counts as a newcomer."""
    members: dict[int, list[int]] = {teams[seat]: [] for seat in sorted(skills)}
    for seat, team in enumerate(teams):
        if team in members:
            members[team].append(seat)
    before = [[_MODEL.rating(*skills.get(seat, _NEWCOMER)) for seat in seats] for seats in members.values()]
    after = _MODEL.rate(before, ranks=[places[team] for team in members])
    by_seat = zip(chain.from_iterable(members.values()), chain.from_iterable(after), strict=True)
    return {seat: _Skill(rating.mu, rating.sigma) for seat, rating in by_seat}

"""What players choose before the match: who leads, who is ready, options, loadouts and teams."""

import math
from collections import Counter

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms import commands
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Absence, Seat, Seats
from gameserver.rooms.teams import Entrant, Layout, line_up
from gameserver.rooms.timing import Timing


def leader_of(record: RoomRecord, seats: Seats) -> Seat | None:
    """A player who comes by a game's own route has no way to start a match, and so never leads."""
    if not record.policy.has_leader:
        return None
    if record.leader is not None and (number := seats.held_by(record.leader)) is not None:
        return seats[number]
    return next((seat for seat in seats.players if seat.excuse != "http"), None)


def pass_lead(record: RoomRecord, seats: Seats, timing: Timing) -> Seat | None:
    """Give a lobby's lead to somebody present if its leader has been away too long, or set the timer for that."""
    record.timers.pop("lead", None)
    leader = leader_of(record, seats) if record.phase == "lobby" else None
    if leader is None or leader.absence is None or not leader.lasting:
        return None
    if record.now < leader.absence.since + timing.lead:
        record.timers["lead"] = leader.absence.since + timing.lead
        return None
    heir = next((seat for seat in seats.players if seat.absence is None), None)
    if heir is not None:
        record.leader = heir.account
    return heir


def check_options(record: RoomRecord, change: commands.SetOptions) -> None:
    others = [seat for number, seat in enumerate(record.seats) if number != change.seat and seat.stake is not None]
    # The others are not asked for a new stake, so those who sat down for nothing must not end up playing for one.
    costs_a_stake = change.restake.stake is not None and change.restake.stake.amount > 0
    if any(seat.has_stake or costs_a_stake for seat in others):
        raise Rejected("stakes_taken")
    if not change.policy.bots and any(seat.holder == "bot" for seat in record.seats):
        raise Rejected("no_bots")


def check_team(plugin: Plugin, record: RoomRecord, choice: commands.SetTeam) -> None:
    teams = record.policy.teams
    if teams is None:
        raise Rejected("no_teams")
    if record.invited_teams or record.entrants:
        raise Rejected("private_only")
    if choice.team is None:
        return
    if not 0 <= choice.team < teams:
        raise Rejected("bad_argument", event="set_team", cause=f"`team` must be from 0 to {teams - 1}")
    others = sum(seat.team == choice.team for number, seat in enumerate(record.seats) if number != choice.seat)
    if others >= math.ceil(plugin.game.max_players / teams):
        raise Rejected("team_full")


def balance_teams(plugin: Plugin, record: RoomRecord, seats: Seats) -> bool:
    """Give the matched players who have come their teams, and fill those up with bots. False if they make no match."""
    entrants = []
    for invited in record.entrants:
        if came := tuple(account for account in invited.accounts if seats.held_by(account) is not None):
            entrants.append(Entrant(came, invited.skill))
    lineup = line_up(Layout.of(plugin, record.policy), entrants)
    if lineup is None:
        return False
    for account, team in lineup.team_of.items():
        number = seats.held_by(account)
        assert number is not None
        seats[number].team = team
    for team in lineup.bots:
        seats.add(Seat(seats.free_bot_name(), holder="bot", absence=Absence(record.now), team=team))
    return True


def assign_teams(seats: list[Seat], teams: int) -> None:
    """Split the seats evenly. As far as that allows, each keeps the team that it chose, the earlier seats first."""
    smaller, larger_teams = divmod(len(seats), teams)
    sizes: Counter[int] = Counter()
    for seat in seats:
        if seat.team is None:
            continue
        if sizes[seat.team] == smaller and larger_teams:
            larger_teams -= 1
        elif sizes[seat.team] >= smaller:
            seat.team = None
            continue
        sizes[seat.team] += 1
    for seat in seats:
        if seat.team is None:
            seat.team = min(range(min(teams, len(seats))), key=sizes.__getitem__)
            sizes[seat.team] += 1

"""The teams of public matches, in the real hub."""

from msgspec.structs import replace

from games.skirmish import Skirmish
from gameserver.rooms.commands import FollowMatch, SearchTogether
from tests.support.protocol2 import lobby, sockets
from tests.support.relay_race import RelayRace
from tests.support.tug import PURSE, Tug
from tests.support.world import World

TEAMS = {"game": "skirmish", "options": {"teams": True}}


class NoBots(RelayRace):
    name = "nobots"
    max_players = 8

    def room_policy(self, options, default, *, public):
        return replace(default, teams=2, bots=False)


def matched(world, choice, *entrants):
    """Each entrant is the skills of its players, and gets a list of them. The first searches for all of a party."""
    parties = [world.players(len(skills)) for skills in entrants]
    for party, skills in zip(parties, entrants, strict=True):
        session = party[0].session
        session.skills = {choice["game"]: sum(skills) / len(skills)}
        session.party = tuple(player.account for player in party) if len(party) > 1 else ()
        party[0].ok("search_game", choice)
    world.wait(world.timing.search)
    return parties[0][0].last("found_game")["code"], parties


def teams_after(world, code, *players):
    """The names on each team, once only these players have come."""
    for player in players:
        player.ok("join", code)
    if world.room(code).record.phase == "lobby":
        world.wait(world.timing.join)
    seats = world.room(code).seats
    return sorted(sorted(seat.name for seat in seats if seat.team == team) for team in (0, 1))


def test_players_who_search_alone_are_balanced_by_rating_and_stay_so_after_a_restart():
    world = World(Skirmish)
    code, parties = matched(world, TEAMS, [9], [1], [7], [-2])
    parties[0][0].ok("join", code)
    world.restart(Skirmish)
    assert teams_after(world, code, *(player.connect() for [player] in parties)) == [["p0", "p3"], ["p1", "p2"]]


def test_bots_fill_the_team_opposite_a_party_and_the_match_is_rated_by_team():
    world = World(Skirmish)
    code, (party, [single]) = matched(world, TEAMS | {"options": {"teams": True, "seconds": 5}}, [0, 0, 0], [0])
    assert teams_after(world, code, single, *party) == [["Bot 1", "Bot 2", "p3"], ["p0", "p1", "p2"]]
    world.state(code).soldiers[1].fighter.kills = 9
    world.wait(6)
    ratings = {row.account: (row.wins, row.losses, row.mu > 25) for row in world.rows("ratings")}
    assert ratings == {player.account: (1, 0, True) for player in party} | {single.account: (0, 1, False)}


def test_the_teams_are_formed_from_those_who_come():
    world = World(Skirmish, NoBots)
    code, (party, [single], _) = matched(world, TEAMS, [0, 0], [0], [0])
    assert teams_after(world, code, *party, single) == [["Bot 1", "p2"], ["p0", "p1"]]

    # These two would have been teammates.
    code, ([best], _, _, [worst]) = matched(world, {"game": "nobots"}, [9], [1], [7], [-2])
    assert teams_after(world, code, best, worst) == [[best.name], [worst.name]]


def test_a_party_that_is_left_with_too_few_rivals_is_not_split():
    world = World(Skirmish, NoBots)
    for choice, rivals in (TEAMS, 0), ({"game": "nobots"}, 1):
        code, (party, others) = matched(world, choice, [0, 0, 0], [0, 0, 0])
        for player in party + others[:rivals]:
            player.ok("join", code)
        world.wait(world.timing.join)
        assert party[0].seen("game_cancelled") and code not in world.codes()
    assert world.rows("ratings") == []


def test_a_lobby_that_has_found_its_match_takes_no_changes_and_closes_when_the_seats_there_expire():
    world = World(Tug)
    code, (ana, ben) = lobby(world, 2, "tug")
    for command in SearchTogether(0), FollowMatch("K7QF"):
        world.hub.run(world.hub.find(code), command, world.now)
    world.flush()
    assert ana.profile("tug").chips == PURSE
    refusals = [
        ana.refusal("start_game", code),
        ana.refusal("set_loadout", code, loadout={}),
        ben.refusal("search_together", code, searching=False),
        sockets(world, 1)[0].refusal("join", code),
    ]
    assert set(refusals) == {"already_started"}
    world.restart(Tug)
    ben.connect().tell("join", code, returning=True)
    world.wait(world.timing.grace - 1)
    assert ben.rooms[code]["searching"]
    world.wait(2)
    assert (ben.rooms[code]["gone"], ben.profile("tug").chips, world.codes()) == ("matched", PURSE, [])

"""What players choose before a match, and playing again."""

import msgspec
import pytest

from gameserver.rooms.lobby import assign_teams
from gameserver.rooms.seats import Seat
from tests.support.protocol2 import lobby, match, play_out, public_match, sockets
from tests.support.puppet import Puppet


def column(player, code, key):
    return [seat[key] for seat in player.rooms[code]["seats"]]


def test_the_leader_removes_a_bot_or_a_player_and_a_spectator_takes_the_seat(world):
    code, (ana, ben) = lobby(world, 2, "puppet")
    old, [cy] = world.player("old"), sockets(world, 1)
    old.ok("join", code)
    ana.tell("add_bot", code)
    cy.tell("watch", code)
    assert (cy.refusal("join", code), ben.refusal("kick", code, name="Bot 1")) == ("room_full", "not_leader")
    assert ana.refusal("kick", code, name="nobody") == "unknown_player"
    for name in "bot 1", ben.name, "old":
        ana.tell("kick", code, name=name)
    assert (ben.rooms[code]["gone"], old.names()[-1]) == ("kicked", "game_cancelled")
    assert ben.refusal("join", code) == old.refused("join", code) == "kicked"
    cy.tell("join", code)
    assert cy.rooms[code]["you"] == 1 and column(cy, code, "name") == [ana.name, cy.name]


def test_a_kick_at_a_running_match_needs_an_open_table(world):
    code, (ana, ben, _) = match(world, 3, "open")
    ana.tell("kick", code, name=ben.name)
    assert column(ana, code, "holder") == ["player", "nobody", "player"]
    code, (ana, ben) = match(world)
    assert ana.refusal("kick", code, name=ben.name) == "already_started"


def test_a_leader_who_leaves_an_open_table_does_not_take_the_lead_back(world):
    code, (ana, ben) = match(world, 2, "open")
    ana.tell("leave", code)
    ana.tell("join", code)
    assert (ana.rooms[code]["you"], ben.rooms[code]["leader"]) == (0, 1)


def test_new_options_bring_their_policy(world):
    code, (ana, ben) = lobby(world, 2, "puppet")
    ana.tell("add_bot", code)
    assert ben.refusal("set_options", code, options={}) == "not_leader"
    assert ana.refusal("set_options", code, options={"size": 1}) == "bad_options"
    assert ana.refusal("set_options", code, options={"policy": {"bots": False}}) == "no_bots"
    assert ben.refusal("set_team", code, team=0) == "no_teams"
    ana.tell("set_options", code, options={"policy": {"teams": 2, "secret_turns": True}})
    ben.tell("set_team", code, team=0)
    ben.tell("ready", code, ready=True)
    assert column(ana, code, "ready") == [False, True, False] and column(ana, code, "team") == [None, 0, None]
    world.restart(Puppet)
    ben.connect().tell("join", code)
    ana.connect().tell("join", code)
    ana.tell("start_game", code)
    assert world.state(code).teams == [1, 0, 0] and ben.rooms[code]["to_act"] == []


@pytest.mark.parametrize(
    ("wishes", "teams", "assigned"),
    [
        ([0, 0, 0, 0], 2, [0, 0, 1, 1]),
        ([1, 1, None], 2, [1, 1, 0]),
        ([0, 0, 1, 1], 3, [0, 0, 1, 2]),
        ([2, None], 3, [2, 0]),
    ],
)
def test_wishes_for_a_team_hold_as_far_as_the_split_is_even(wishes, teams, assigned):
    seats = [Seat("", team=wish) for wish in wishes]
    assign_teams(seats, teams)
    assert [seat.team for seat in seats] == assigned


def test_a_bad_loadout_or_level_is_refused_by_name(world):
    code, [ana] = lobby(world, 1)
    assert "no loadout field 'a'" in ana.send("set_loadout", {"room": code, "loadout": {"a": 1}})["error"]
    assert "`level`" in ana.send("add_bot", {"room": code, "level": "x"})["error"]


def test_a_loadout_is_shown_only_to_its_owner(world):
    class Deck(msgspec.Struct):
        size: int = 1

    world.restart(type("Decks", (Puppet,), {"loadout_type": Deck}))
    code, (ana, ben) = lobby(world, 2, "puppet")
    before = list(ana.events)
    ben.tell("set_loadout", code, loadout={"size": 9})
    assert ben.rooms[code]["loadout"] == {"size": 9} and ana.events == before


def test_a_rematch_keeps_the_code_the_chat_and_the_bots_but_nobody_of_protocol_1(world):
    code, (ana, ben) = lobby(world, 2, "puppet")
    old, [watcher] = world.player("old"), sockets(world, 1)
    old.ok("join", code)
    ana.tell("add_bot", code)
    watcher.tell("watch", code)
    ana.tell("start_game", code)
    assert ana.refusal("rematch", code) == "match_not_over"
    ana.act(code, {"event": "move", "result": [1, 2, 3, 4], "tell": [0, 1]})
    first = ana.rooms[code]["match"]
    ben.tell("chat", code, text="again?")
    ben.tell("rematch", code)
    assert column(ana, code, "wants_rematch") == [False, True, False, False]
    ana.tell("rematch", code)
    for player in ana, ben, watcher:
        again = player.last("room")
        assert (again["whole"], again["phase"], again["result"], again["gone"]) == (True, "playing", None, None)
        assert again["match"] != first and [line["text"] for line in again["chat"]] == ["again?"]
        assert player.last("game_event")["data"] == 3
    assert column(ana, code, "name") == [ana.name, ben.name, "Bot 1"] and old.refused("chat", "hi") == "not_in_room"
    world.restart(Puppet)
    ana.connect().tell("join", code)
    ana.act(code, {"event": "move", "result": [1, 2, 3]})
    assert len(world.rows("matches")) == 2


def test_a_public_matchs_rematch_is_private_and_unrated(world):
    code, players = public_match(world)
    for _ in range(2):
        play_out(code, players)
        for player in players:
            player.tell("rematch", code)
    assert not players[0].rooms[code]["public"] and [row.games for row in world.rows("ratings")] == [1, 1]


@pytest.mark.parametrize("how", ["leave", "drop", "leader"])
def test_a_rematch_does_not_wait_for_somebody_who_goes_or_whom_the_leader_leaves_out(world, how):
    code, (ana, ben, cy) = match(world, 3, "puppet")
    ana.act(code, {"event": "move", "result": [1, 2, 3]})
    assert ana.refusal("start_game", code) == "too_few_players"
    ben.tell("rematch", code)
    if how == "leader":
        ana.tell("start_game", code)
        assert cy.rooms[code]["gone"] == "closed"
    else:
        ana.tell("rematch", code)
        cy.drop() if how == "drop" else cy.tell("leave", code)
    assert ben.rooms[code]["phase"] == "playing" and column(ben, code, "name") == [ana.name, ben.name]


@pytest.mark.parametrize("policy", [{}, {"clock_runs_when_away": True}])
@pytest.mark.parametrize("third", ["comes back", "stays away", "had gone"])
def test_after_a_restart_a_rematch_waits_for_those_who_were_present(world, policy, third):
    code, (ana, ben, cy) = match(world, 3, "puppet", options={"policy": policy})
    ana.act(code, {"event": "move", "result": [1, 2, 3]})
    ana.tell("rematch", code)
    cy.drop() if third == "had gone" else ben.tell("rematch", code)
    world.restart(Puppet)
    for player in ana, ben:
        player.connect().tell("join", code, returning=True)
    if third == "had gone":
        ben.tell("rematch", code)
    else:
        world.wait(59)
        assert ana.rooms[code]["phase"] == "finished"
        cy.http("rematch", {"room": code}) if third == "comes back" else world.wait(1)
    assert (ana.rooms[code]["phase"], len(ana.rooms[code]["seats"])) == ("playing", 3 if third == "comes back" else 2)


def test_somebody_whom_a_rematch_left_out_while_away_learns_that_the_room_has_closed(world):
    code, (ana, ben, cy) = match(world, 3, "puppet")
    ana.act(code, {"event": "move", "result": [1, 2, 3]})
    cy.drop()
    for player in ana, ben:
        player.tell("rematch", code)
    for returning in True, False:
        assert cy.connect().send("join", {"room": code, "returning": returning})["fields"] == {"gone": "closed"}
    assert cy.http("get_room", {"room": code})["gone"] == "closed"


class Purse(msgspec.Struct):
    coins: int = 100


class Price(msgspec.Struct):
    price: int = 10


class Priced(Puppet):
    profile_type, options_type = Purse, Price

    def room_policy(self, options, default, *, public):
        return default

    def take_stake(self, profile, options, loadout):
        profile.coins -= options.price
        return options.price

    def return_stake(self, profile, amount):
        profile.coins += amount


def test_new_options_and_a_rematch_take_stakes_of_their_own(world):
    world.restart(Priced)
    (code, [ana]), [ben] = lobby(world, 1, "puppet"), sockets(world, 1)

    def coins():
        return [player.profile("puppet").coins for player in (ana, ben)]

    ana.tell("set_options", code, options={"price": 30})
    ben.tell("join", code)
    assert ana.refusal("set_options", code, options={}) == "stakes_taken" and coins() == [70, 70]
    ana.tell("start_game", code)
    ana.act(code, {"event": "move", "result": [1, 2]})
    ana.tell("rematch", code)
    assert coins() == [70, 100]
    ben.tell("rematch", code)
    world.restart(Priced)
    assert coins() == [70, 70] and {row.room for row in world.rows("stakes")} == {world.room(code).record.id}
    world.hub.close_room(code, world.now)
    world.flush()
    assert coins() == [100, 100]

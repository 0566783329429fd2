import msgspec
import pytest

from gameserver import Action, TurnGame
from tests.support.world import World, on_turn


def skip_turn(player):
    player.ok("play_discard", 0)
    player.ok("play_pass")


def test_an_action_travels_bare_or_in_an_object_and_only_changes_are_sent(world):
    _, (one, other) = world.match(game="tictactoe")
    one.ok("mark", 4)
    other.ok("mark", {"cell": 0})
    assert one.last("game_update") == {"board": ["O", *[None] * 3, "X", *[None] * 4], "current_turn": one.name}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([9], "illegal_action"),
        ([-1], "illegal_action"),
        (["4"], "bad_argument"),
        ([True], "bad_argument"),
        ([], "bad_argument"),
        ([1, 2], "bad_argument"),
        ([2**70], "bad_argument"),
        ([{"cel": 1}], "bad_argument"),
    ],
)
def test_a_refused_move_changes_nothing(world, arguments, code):
    _, (one, other) = world.match(game="tictactoe")
    before = world.rows("journal"), list(one.events), list(other.events)
    assert one.refused("mark", *arguments) == code
    assert other.refused("mark", 0) == "not_your_turn"
    assert other.refused("take", 1) == "unknown_event"
    assert (world.rows("journal"), one.events, other.events) == before


def test_the_end_names_the_winners_and_frees_the_players(world):
    _, players = world.match(game="tictactoe")
    world.wait(20)
    for turn, cell in enumerate([0, 3, 1, 4, 2]):
        players[turn % 2].ok("mark", cell)
        world.wait(20)
    board = {"p0": {"position": 1}, "p1": {"position": 2}}
    assert players[1].last("game_ended") == {"winners": ["p0"], "leaderboard": board}
    assert players[1].view.items() >= {"finished": True, "leaderboard": board, "playtime_mins": 1}.items()
    assert players[1].refused("mark", 8) == "match_over"
    players[0].ok("leave")
    players[1].ok("create_game")
    assert players[1].seen("game_cancelled") == []
    assert len(world.codes()) == 1


def test_a_turn_expires_after_30_seconds_however_many_cards_were_discarded(world):
    first, second = on_turn(world.match()[1])
    world.wait(20)
    first.ok("play_discard", 0)
    assert first.last("game_update").keys() == {"hand"}
    world.wait(9.9)
    assert second.view["current_turn"] == first.name
    world.wait(0.1)
    assert second.view["current_turn"] == second.name
    assert len(first.view["hand"]) == 3


def test_a_pause_freezes_the_turn_and_only_its_owner_ends_it(world):
    first, second = on_turn(world.match()[1])
    world.wait(20)
    second.ok("pause_game", True)
    assert first.last("game_update") == {"paused": True, "paused_by": second.name}
    assert [first.refused("play_discard", 0), first.refused("pause_game", False)] == ["paused", "not_your_pause"]
    world.wait(200)
    second.ok("pause_game", False)
    world.wait(9.9)
    assert first.view["current_turn"] == first.name
    world.wait(0.1)
    assert first.view["current_turn"] == second.name


@pytest.mark.parametrize("end", [lambda player: player.world.wait(300), lambda player: player.ok("leave")])
def test_a_pause_ends_after_300_seconds_or_when_its_owner_leaves(world, end):
    _, players = world.match(3)
    players[2].ok("pause_game", True)
    end(players[2])
    assert players[0].view["paused"] is False


def test_a_dropped_private_player_returns_to_the_whole_picture_under_any_name(world):
    code, players = world.match()
    first, second = on_turn(players)
    hand = second.view["hand"]
    second.drop()
    world.wait(12)
    first.ok("pause_game", True)
    second.name = "renamed"
    second.connect().ok("join", code)
    assert second.names() == ["start_game", "game_update"]
    assert second.view.keys() == {"hand", "bodies", "players", "current_turn", "finished"} | {
        *("remaining_turn_secs", "paused", "paused_by")
    }
    assert (second.view["hand"], second.view["remaining_turn_secs"]) == (hand, 18)
    for player in players:
        assert (
            {entry["name"] for entry in player.view["players"]} == {first.name, "renamed"} == set(player.view["bodies"])
        )


def test_a_private_match_waits_for_its_players_until_it_is_abandoned(world):
    code, players = world.match()
    for player in players:
        player.drop()
    entries = world.rows("journal")
    world.wait(world.timing.abandon - 1)
    assert world.rows("journal") == entries
    world.wait(1)
    assert code not in world.codes()


def test_leaving_on_turn_gives_the_next_player_a_whole_fresh_turn(world):
    code, players = world.match(3)
    leaver, *rest = on_turn(players)
    world.wait(25)
    leaver.ok("play_discard", 0)
    leaver.ok("leave")
    heir = on_turn(rest)[0]
    assert heir.refused("play_pass") == "nothing_discarded"
    assert leaver.refused("join", code) == "seat_lost"
    world.wait(29)
    assert heir.view["current_turn"] == heir.name
    assert len(heir.view["players"]) == 2


@pytest.mark.parametrize("start", [World.match, World.public_match])
def test_a_match_with_one_player_left_is_cancelled_and_counts_for_nothing(world, start):
    _, (leaver, other) = start(world)
    leaver.ok("leave")
    assert other.names()[-1] == "game_cancelled"
    assert world.rows("results") == []
    other.ok("leave")


def test_a_bot_takes_a_public_seat_on_the_third_expired_turn_in_a_row(world):
    code, players = world.public_match(3)
    idle, *active = on_turn(players)

    def round_of_the_others():
        for _ in active:
            skip_turn(on_turn(active)[0])

    for acts in (False, False, True, False, False):
        skip_turn(idle) if acts else world.wait(30)
        round_of_the_others()
    assert not any("is_ai" in entry for entry in idle.view["players"])
    world.wait(30)
    assert {"name": idle.name, "is_ai": True, "picture": 7, "board": 0} in idle.view["players"]
    assert idle.refused("join", code) == "seat_lost"
    world.wait(3)
    assert active[0].view["current_turn"] != idle.name


def test_nobody_is_replaced_in_a_private_match(world):
    _, players = world.match()
    world.wait(600)
    assert not any("is_ai" in entry for entry in players[0].view["players"])


def test_a_dropped_public_player_is_replaced_and_earns_nothing(world):
    code, (gone, *rest) = world.public_match(3)
    gone.drop()
    world.play_out(code, rest)
    assert [player.profile().games for player in (gone, *rest)] == [0, 1, 1]


def test_bots_move_one_at_a_time_with_a_chat_line(world):
    _, (leader,) = world.lobby(1)
    for _ in range(3):
        leader.ok("add_bot")
    leader.ok("start_game")
    turns = []
    while len(turns) < 20:
        leader.events.clear()
        world.wait(world.timing.bot)
        new = [update["current_turn"] for update in leader.seen("game_update") if "current_turn" in update]
        assert len(new) <= 1
        turns += [(name, leader.seen("chat")) for name in new]
    assert {name for name, _ in turns} == {"p0", "Bot 1", "Bot 2", "Bot 3"}
    assert any(line["msg"].startswith("Bot") for _, lines in turns for line in lines)


def test_a_game_without_a_bot_gets_a_random_legal_one(world):
    code, (leader,) = world.lobby(1, "nim")
    leader.ok("add_bot")
    leader.ok("start_game")
    world.play_out(code, [leader])
    assert leader.view["stones"] == 0
    assert leader.view["leaderboard"].keys() == {"p0", "Bot 1"}


def test_a_finisher_who_leaves_early_is_still_paid_for_the_full_table(world):
    code, players = world.match(4)
    world.play_out(code, players, until=lambda: "leaderboard" in players[0].view)
    winner = next(player for player in players if player.view["leaderboard"][player.name]["position"] == 1)
    winner.ok("leave")
    quitter = next(player for player in players if player is not winner)
    quitter.ok("leave")
    world.play_out(code, players)
    assert (winner.profile().coins, winner.profile().wins, quitter.profile().games) == (30, 1, 0)
    assert sorted(player.profile().coins for player in players) == [0, 10, 20, 30]


def test_a_finisher_is_paid_though_the_others_sit_idle(world):
    code, players = world.match(4)
    world.play_out(code, players, until=lambda: "leaderboard" in players[0].view)
    winner = next(player for player in players if player.view["leaderboard"][player.name]["position"] == 1)
    winner.ok("leave")
    world.wait(world.timing.abandon)
    assert winner.profile().coins == 30
    assert sorted(row.place for row in world.rows("results")) == [1, 2, 3, 4]


def test_asking_for_the_present_pause_state_does_nothing(world):
    _, (one, _) = world.match()
    before = world.rows("journal"), list(one.events)
    one.ok("pause_game", False)
    assert (world.rows("journal"), one.events) == before


def test_a_match_that_ends_on_a_departure_is_scored(world):
    code, players = world.match(3)
    world.play_out(code, players, until=lambda: "leaderboard" in players[0].view)
    leaver, stayer = (player for player in players if player.view["leaderboard"][player.name]["position"] is None)
    leaver.ok("leave")
    assert stayer.view["finished"] is True
    assert stayer.seen("game_cancelled") == []
    assert stayer.profile().coins == 10


class Bid(Action, tag="bid"):
    amount: int


class Bids(msgspec.Struct):
    made: list[int | None]


class Ceiling(msgspec.Struct):
    most: int = 3


class Auction(TurnGame[Bids, Bid]):
    name = "auction"
    min_players, max_players = 2, 3
    options_type = Ceiling

    def setup(self, ctx):
        return Bids([None] * ctx.seats)

    def to_act(self, state):
        return [seat for seat, bid in enumerate(state.made) if bid is None]

    def legal_actions(self, state, seat):
        return [Bid(1), Bid(2)]

    def apply(self, state, seat, action, ctx):
        state.made[seat] = min(action.amount, ctx.options.most)

    def view(self, state, seat):
        return {"waiting": True} if state.made[seat] is None else {"bid": state.made[seat]}

    def result(self, state):
        return None if None in state.made else [1 if bid == max(state.made) else 2 for bid in state.made]


def test_seats_that_act_at_once_share_one_deadline():
    world = World(Auction)
    _, players = world.match(3, "auction")
    assert [player.view["current_turn"] for player in players] == ["p0", "p1", "p2"]
    world.wait(20)
    players[1].ok("bid", 2)
    assert (players[1].view["waiting"], players[1].view["bid"]) == (None, 2)
    world.wait(10)
    assert "p1" in players[0].last("game_ended")["winners"]


def test_options_are_typed_reach_the_rules_and_part_the_queues():
    world = World(Auction)
    low, same, default = world.players(3)
    assert low.refused("search_game", {"game": "auction", "options": {"most": "1"}}) == "bad_options"
    for player in (low, same):
        player.ok("search_game", {"game": "auction", "options": {"most": 1}})
    default.ok("search_game", {"game": "auction"})
    world.wait(10)
    for player in (low, same):
        player.ok("join", player.last("found_game")["code"])
    low.ok("bid", 2)
    assert (low.view["bid"], default.events) == (1, [])

from random import Random

import chess
import pytest
from gameserver_chess import AcceptDraw, Chess, DeclineDraw, Move, OfferDraw, Resign

from gameserver import Rejected
from gameserver.testing import Table

DAY = 24 * 3600
KNIGHTS_OUT_AND_BACK = "g1f3 g8f6 f3g1 f6g8"


class Game(Table):
    def __init__(self, moves="", **options):
        super().__init__(Chess, options=options)
        self.white = self.view(None)["white"]
        self.black = 1 - self.white
        self.play(moves)

    def play(self, moves):
        for uci in moves.split():
            self.act(self.state.mover, Move(uci))

    def refusal(self, seat, action):
        with pytest.raises(Rejected) as refused:
            self.act(seat, action)
        return refused.value.code

    def by_colour(self, by_seat):
        return by_seat[self.white], by_seat[self.black]

    @property
    def clocks(self):
        return self.by_colour(self.view(None)["clocks"])

    @property
    def outcome(self):
        return self.view(None)["ending"]["reason"], *self.by_colour(self.result)


def game_from(fen):
    game = Game("e2e4 e7e5")
    game.state.board = chess.Board(fen)
    return game


def test_either_seat_may_get_white():
    assert {Table(Chess, seed=seed).view(None)["white"] for seed in range(8)} == {0, 1}


def test_checkmate_wins():
    game = Game("f2f3 e7e5 g2g4 d8h4")
    assert game.outcome == ("checkmate", 2, 1)
    assert (game.view(None)["last_move"], game.view(None)["running"]) == ("d8h4", None)


@pytest.mark.parametrize("uci", ["e2e5", "e7e5", "0000", "Q@e4", "e4", ""])
def test_a_move_that_is_not_legal_is_refused(uci):
    game = Game()
    assert game.refusal(game.white, Move(uci)) == "illegal_action"
    assert game.refusal(game.black, Move(uci)) == "not_your_turn"
    assert game.view(None)["fen"] == chess.STARTING_FEN


@pytest.mark.parametrize(
    ("fen", "move", "outcome"),
    [
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 40", "f1f7", ("stalemate", 1, 1)),
        ("7k/8/8/8/8/8/1r6/K7 w - - 0 40", "a1b2", ("insufficient_material", 1, 1)),
        ("7k/8/8/8/8/8/8/KR6 w - - 99 90", "b1b2", ("fifty_moves", 1, 1)),
        ("7k/8/6K1/8/8/8/8/1R6 w - - 99 90", "b1b8", ("checkmate", 1, 2)),
    ],
)
def test_the_board_ends_the_game(fen, move, outcome):
    game = game_from(fen)
    game.play(move)
    assert game.outcome == outcome


def test_the_third_repetition_is_a_draw():
    game = Game(f"{KNIGHTS_OUT_AND_BACK} g1f3 g8f6 f3g1")
    assert game.result is None
    game.play("f6g8")
    assert game.outcome == ("repetition", 1, 1)


def test_a_stored_board_keeps_the_moves_that_repetition_needs_and_no_others():
    rules, game = Chess(), Game(f"{KNIGHTS_OUT_AND_BACK} e2e4 e7e5 {KNIGHTS_OUT_AND_BACK}")
    loaded = rules.load(rules.dump(game.state), type(game.state))
    assert loaded == game.state
    assert [move.uci() for move in loaded.board.move_stack] == KNIGHTS_OUT_AND_BACK.split()
    assert loaded.board.is_repetition(2)


def test_a_stored_board_keeps_en_passant_and_castling():
    rules, game = Chess(), Game("e2e4 g8f6 g1f3 h8g8 f1e2 g8h8 e4e5 d7d5")
    loaded = rules.load(rules.dump(game.state), type(game.state))
    assert loaded.board.fen().endswith(" w KQq d6 0 5")
    assert {Move("e5d6"), Move("e1g1")} < set(rules.legal_actions(loaded, game.white))


def test_the_clocks_start_after_the_first_two_moves_and_gain_the_increment():
    game = Game(seconds=60, increment=5)
    for move in ("e2e4", "e7e5"):
        assert (game.view(None)["running"], game.view(None)["remaining_turn_secs"]) == (None, 30)
        game.advance(20)
        game.play(move)
    assert game.clocks == (60, 60)
    game.advance(12)
    game.play("g1f3")
    game.advance(1)
    game.play("b8c6")
    assert game.clocks == (53, 64)
    assert (game.view(None)["running"], game.view(None)["remaining_turn_secs"]) == (game.white, 53)


def test_a_player_who_comes_back_is_told_what_the_running_clock_shows():
    game = Game("e2e4 e7e5")
    game.drop(game.white)
    game.drop(game.black)
    game.advance(100)
    game.rejoin(game.black)
    assert game.view(game.black)["remaining_turn_secs"] == 80


def test_a_flag_falls_with_no_move_and_offers_do_not_delay_it():
    game = Game("e2e4 e7e5")
    position = game.view(None)["fen"]
    game.advance(179.9)
    game.act(game.white, OfferDraw())
    game.act(game.black, DeclineDraw())
    assert game.result is None
    game.advance(0.2)
    assert game.outcome == ("time", 2, 1)
    assert (game.clocks, game.view(None)["fen"]) == ((0, 180), position)


@pytest.mark.parametrize(
    ("fen", "outcome"),
    [
        ("7k/8/8/8/8/8/8/KQ6 w - - 0 40", ("time_against_insufficient_material", 1, 1)),
        ("7k/7p/8/8/8/8/8/K7 w - - 0 40", ("time", 2, 1)),
    ],
)
def test_a_fallen_flag_is_a_draw_only_if_the_other_player_cannot_mate(fen, outcome):
    game = game_from(fen)
    game.advance(180)
    assert game.outcome == outcome


def test_in_correspondence_each_move_has_three_days():
    game = Game(pace="correspondence")
    for move in ("e2e4", "e7e5", "g1f3", "b8c6"):
        game.advance(3 * DAY - 1)
        game.play(move)
    assert game.clocks == (3 * DAY, 3 * DAY)
    game.advance(3 * DAY)
    assert game.outcome == ("time", 2, 1)


def test_correspondence_takes_no_blitz_options():
    with pytest.raises(Rejected) as refused:
        Game(pace="correspondence", increment=5)
    assert refused.value.code == "bad_options"


@pytest.mark.parametrize("moves", ["", "e2e4"])
@pytest.mark.parametrize(
    "end",
    [lambda game: game.advance(30), lambda game: game.act(0, Resign()), lambda game: game.send(0, "leave")],
    ids=["late", "resigns", "leaves"],
)
def test_a_game_that_ends_before_both_have_moved_is_aborted(moves, end):
    game = Game(moves)
    end(game)
    assert game.cancelled
    assert game.events(1)[-1] == ("game_cancelled", None)


def test_a_player_may_resign_out_of_turn():
    game = Game("e2e4 e7e5")
    game.advance(7)
    game.act(game.black, Resign())
    assert (game.outcome, game.clocks) == (("resignation", 1, 2), (173, 180))


def test_leaving_loses():
    game = Game("e2e4 e7e5")
    game.send(game.white, "leave")
    assert game.outcome == ("departure", 2, 1)


@pytest.mark.parametrize("answer", [AcceptDraw(), OfferDraw()])
def test_an_offer_outlasts_its_makers_move_and_can_be_accepted(answer):
    game = Game("e2e4 e7e5")
    game.act(game.white, OfferDraw())
    game.play("g1f3")
    assert game.view(game.black)["draw_offer"] == game.white
    assert game.refusal(game.white, AcceptDraw()) == "no_offer"
    game.act(game.black, answer)
    assert game.outcome == ("agreement", 1, 1)


def test_a_move_declines_an_offer_and_offers_cannot_be_used_to_pester():
    game = Game("e2e4")
    assert game.refusal(game.white, OfferDraw()) == "too_early"
    game.play("e7e5")
    game.act(game.black, OfferDraw())
    game.play("g1f3")
    assert game.refusal(game.white, AcceptDraw()) == "no_offer"
    assert game.refusal(game.black, OfferDraw()) == "already_offered"
    game.play("b8c6")
    game.act(game.black, OfferDraw())
    assert game.view(None)["draw_offer"] == game.black


def test_a_pause_in_a_private_game_stops_the_clock():
    game = Game("e2e4 e7e5")
    game.send(0, "pause_game", True)
    game.advance(200)
    game.send(0, "pause_game", False)
    game.play("g1f3")
    assert game.clocks == (182, 180)


@pytest.mark.parametrize(
    ("fen", "best"),
    [("7k/8/6K1/8/8/8/8/qR6 w - - 0 40", "b1b8"), ("7k/8/1p6/p7/8/8/8/R3n2K w - - 0 40", "a1e1")],
)
def test_the_bot_mates_and_takes_what_is_free(fen, best):
    state = game_from(fen).state
    assert Chess().bot(state, state.mover, Random(0)) == Move(best)


def test_a_bot_plays_a_whole_game_in_a_private_room():
    table, random = Table(Chess, 1, bots=1), Random(1)
    while table.result is None:
        if table.state.mover == 0:
            table.send(0, "move", random.choice(table.send(0, "get_actions")["actions"])["uci"])
        table.advance(1)
    assert table.view(0)["ending"] == {"reason": "checkmate", "winner": 1}

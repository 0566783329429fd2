"""The rules around the board: clocks, draw offers, resigning and leaving."""

from random import Random

import chess
import msgspec
from msgspec.structs import replace

from gameserver import Context, Policy, Rejected, TurnGame
from gameserver_chess.actions import AcceptDraw, ChessAction, DeclineDraw, Move, OfferDraw, Resign
from gameserver_chess.bot import choose_move
from gameserver_chess.clock import Clock, Options
from gameserver_chess.state import Ending, History, State, history_of, read_board, rival
from gameserver_chess.texts import TEXTS


class View(msgspec.Struct):
    """Chess has no secrets, so everybody sees the whole state. Players are given by their seats."""

    fen: str
    white: int
    last_move: str | None
    history: History
    time_control: Options
    clocks: list[float]
    """Each seat's seconds as this turn began."""
    running: int | None
    """Whose clock runs. The server's `remaining_turn_secs` is what that clock shows now."""
    draw_offer: int | None
    has_offered: list[bool]
    ending: Ending | None


class Chess(TurnGame[State, ChessAction]):
    """Blitz with an increment, or correspondence at three days a move."""

    name = "chess"
    min_players = 2
    max_players = 2
    options_type = Options
    anytime = (OfferDraw, AcceptDraw, DeclineDraw, Resign)
    texts = TEXTS

    def check_options(self, options: Options) -> None:
        if options.pace == "correspondence" and options != Options("correspondence"):
            raise Rejected("bad_options", cause="seconds and increment are only for blitz")

    def room_policy(self, options: Options, default: Policy, *, public: bool) -> Policy:
        # The clock ends every game. So it runs whoever is there, and nothing else takes a seat or closes the room.
        return replace(
            default,
            pausable=not public,
            bots=not public,
            clock_runs_when_away=True,
            return_seconds=None,
            max_timeouts=None,
            abandon_seconds=None,
        )

    def setup(self, ctx: Context) -> State:
        return State(chess.Board(), white=ctx.random.randrange(2), clock=Clock.set_up(ctx.options, ctx.now))

    # Playing

    def to_act(self, state: State) -> list[int]:
        return [state.mover]

    def legal_actions(self, state: State, seat: int) -> list[Move]:
        return [Move(move.uci()) for move in state.board.legal_moves]

    def validate(self, state: State, seat: int, action: ChessAction) -> None:
        match action:
            case Move() if action not in self.legal_actions(state, seat):
                raise Rejected("illegal_action")
            case OfferDraw() if not state.both_have_moved:
                raise Rejected("too_early")
            case OfferDraw() if state.has_offered[seat] and state.draw_offer != rival(seat):
                raise Rejected("already_offered")
            case AcceptDraw() | DeclineDraw() if state.draw_offer != rival(seat):
                raise Rejected("no_offer")

    def apply(self, state: State, seat: int, action: ChessAction, ctx: Context) -> None:
        match action:
            case Move(uci):
                _move(state, seat, uci, ctx)
            case OfferDraw() | AcceptDraw() if state.draw_offer == rival(seat):
                _end(state, Ending("agreement"), ctx)
            case OfferDraw():
                state.draw_offer, state.has_offered[seat] = seat, True
                ctx.say("draw_offered", player=ctx.names[seat])
            case DeclineDraw():
                state.draw_offer = None
                ctx.say("draw_declined", player=ctx.names[seat])
            case Resign():
                _end(state, Ending("resignation", winner=rival(seat)), ctx)

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        _end(state, Ending("departure", winner=rival(seat)), ctx)

    def result(self, state: State) -> list[int] | None:
        if state.ending is None:
            return None
        return [1 if state.ending.winner in (seat, None) else 2 for seat in (0, 1)]

    def view(self, state: State, seat: int | None) -> View:
        return View(
            fen=state.board.fen(),
            white=state.white,
            last_move=state.last_move,
            history=history_of(state.board),
            time_control=state.clock.options,
            clocks=[round(seconds, 3) for seconds in state.clock.left],
            running=state.clock.running,
            draw_offer=state.draw_offer,
            has_offered=state.has_offered,
            ending=state.ending,
        )

    def bot(self, state: State, seat: int, random: Random) -> Move:
        return Move(choose_move(state.board, random).uci())

    # Time. Clients are told the deadline. The alarm rings first, so the server never moves for a late player.

    def turn_deadline(self, state: State, seat: int) -> float:
        return state.clock.deadline()

    def next_alarm(self, state: State) -> float | None:
        return state.clock.deadline() if state.ending is None else None

    def on_alarm(self, state: State, ctx: Context) -> None:
        if state.board.has_insufficient_material(not state.board.turn):
            _end(state, Ending("time_against_insufficient_material"), ctx)
        else:
            _end(state, Ending("time", winner=rival(state.mover)), ctx)

    # Storing

    def dump(self, state: State) -> bytes:
        return msgspec.msgpack.encode(state, enc_hook=history_of)

    def load(self, stored: bytes, kind: type[State]) -> State:
        return msgspec.msgpack.decode(stored, type=kind, dec_hook=read_board)


def _move(state: State, seat: int, uci: str, ctx: Context) -> None:
    board = state.board
    board.push_uci(uci)
    if board.halfmove_clock == 0:
        # No earlier position can come again. Forgetting them keeps `dump` and `load` cheap in a long game.
        board.clear_stack()
    state.last_move = uci
    state.clock.press(ctx.now, start=rival(seat) if state.both_have_moved else None)
    state.has_offered[seat] = False
    # To move is to decline the other player's offer.
    if state.draw_offer == rival(seat):
        state.draw_offer = None
    if ending := _ending_on_board(board, seat):
        _end(state, ending, ctx)


def _ending_on_board(board: chess.Board, last_mover: int) -> Ending | None:
    """Nobody has to claim a draw by repetition or by the fifty-move rule."""
    if board.is_checkmate():
        return Ending("checkmate", winner=last_mover)
    if board.is_stalemate():
        return Ending("stalemate")
    if board.is_insufficient_material():
        return Ending("insufficient_material")
    if board.is_repetition(3):
        return Ending("repetition")
    if board.is_fifty_moves():
        return Ending("fifty_moves")
    return None


def _end(state: State, ending: Ending, ctx: Context) -> None:
    """A game that ends before both players have moved is aborted, whatever ends it."""
    if not state.both_have_moved:
        ctx.say("aborted")
        ctx.cancel()
        return
    state.ending, state.draw_offer = ending, None
    state.clock.stop(ctx.now)
    ctx.say(ending.reason, winner="" if ending.winner is None else ctx.names[ending.winner])

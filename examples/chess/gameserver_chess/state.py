"""A game of chess as the server holds it, and how the library's board in it is stored."""

from typing import Literal

import chess
import msgspec

from gameserver_chess.clock import Clock

Reason = Literal[
    "checkmate",
    "resignation",
    "departure",
    "time",
    "stalemate",
    "insufficient_material",
    "repetition",
    "fifty_moves",
    "agreement",
    "time_against_insufficient_material",
]


class Ending(msgspec.Struct, frozen=True):
    reason: Reason
    winner: int | None = None
    """A seat, or None for a draw."""


class State(msgspec.Struct):
    board: chess.Board
    """Its move stack goes back only to the last capture or pawn move, since no earlier position can come again."""
    white: int
    """The seat that plays White."""
    clock: Clock
    last_move: str | None = None
    draw_offer: int | None = None
    """The seat whose offer stands."""
    has_offered: list[bool] = msgspec.field(default_factory=lambda: [False, False])
    """Whether each seat has offered a draw since its last move."""
    ending: Ending | None = None

    @property
    def mover(self) -> int:
        return self.white if self.board.turn == chess.WHITE else rival(self.white)

    @property
    def both_have_moved(self) -> bool:
        return self.board.fullmove_number > 1


def rival(seat: int) -> int:
    return 1 - seat


class History(msgspec.Struct):
    """A board as plain data. The position alone would forget what has been repeated."""

    fen: str
    """The position after the last capture or pawn move."""
    moves: list[str]
    """Those since, in UCI."""


def history_of(board: chess.Board) -> History:
    return History(board.root().fen(), [move.uci() for move in board.move_stack])


def read_board(kind: type, stored: object) -> chess.Board:
    history = msgspec.convert(stored, History)
    board = chess.Board(history.fen)
    for uci in history.moves:
        board.push(chess.Move.from_uci(uci))
    return board

"""A game of chess as the server holds it, and how the library's board in it is stored."""

from typing import Any, Literal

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


def pack_board(board: chess.Board) -> tuple[bytes, list[bytes]]:
    """The position alone would forget what has been repeated, so this is an earlier one and the moves since."""
    return board.root().pack(), [move.pack() for move in board.move_stack]


def unpack_board(kind: type, packed: Any) -> chess.Board:
    root, moves = packed
    board = chess.Board.from_packed(root)
    for move in moves:
        board.push(chess.Move.from_packed(move))
    return board

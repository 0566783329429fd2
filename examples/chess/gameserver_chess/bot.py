"""A beginner that looks one move ahead: it mates, takes what it can, and tries not to give the moved piece away."""

from random import Random

import chess

VALUES = {None: 0, chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 0}
MATE = 100


def choose_move(board: chess.Board, random: Random) -> chess.Move:
    moves = list(board.legal_moves)
    # Among equals, `max` gives the first.
    random.shuffle(moves)
    return max(moves, key=lambda move: _gain(board, move))


def _gain(board: chess.Board, move: chess.Move) -> int:
    taken = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
    gain = VALUES[taken] + VALUES[move.promotion]
    board.push(move)
    if board.is_checkmate():
        gain = MATE
    elif board.is_attacked_by(board.turn, move.to_square):
        gain -= VALUES[board.piece_type_at(move.to_square)]
    board.pop()
    return gain

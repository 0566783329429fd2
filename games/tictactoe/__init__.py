"""Tic-tac-toe. Cells are numbered 0 to 8, row by row, and the first seat plays X."""

import msgspec

from gameserver import Action, Context, TurnGame

MARKS = "XO"
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class Mark(Action, tag="mark"):
    cell: int


class State(msgspec.Struct):
    board: list[str | None]
    turn: int = 0


class TicTacToe(TurnGame[State, Mark]):
    """Three in a row."""

    title = "Tic-tac-toe"
    name = "tictactoe"
    min_players = 2
    max_players = 2

    def setup(self, ctx: Context) -> State:
        return State(board=[None] * 9)

    def to_act(self, state: State) -> list[int]:
        return [state.turn]

    def legal_actions(self, state: State, seat: int) -> list[Mark]:
        return [Mark(cell) for cell, mark in enumerate(state.board) if mark is None]

    def apply(self, state: State, seat: int, action: Mark, ctx: Context) -> None:
        state.board[action.cell] = MARKS[seat]
        state.turn = 1 - seat

    def view(self, state: State, seat: int | None) -> dict[str, list[str | None]]:
        return {"board": state.board}

    def result(self, state: State) -> list[int] | None:
        board = state.board
        for a, b, c in LINES:
            if board[a] and board[a] == board[b] == board[c]:
                return [1 if mark == board[a] else 2 for mark in MARKS]
        return None if None in board else [1, 1]

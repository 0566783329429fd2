"""The three rows. A position counts from 0, left to right, and counts the HQ."""

from collections.abc import Sequence
from typing import cast

import msgspec

from games.kards.terms import ROW_SIZE, LineType
from games.kards.units import HQ, Piece, Unit

Position = tuple[LineType, int]


class Battlefield(msgspec.Struct, eq=False):
    support: tuple[list[Piece], list[Piece]]  # by player
    front: list[Unit] = []

    @property
    def front_line_controller(self) -> str:
        return self.front[0].owner or "" if self.front else ""

    def hq(self, player: int) -> HQ:
        return next(piece for piece in self.support[player] if type(piece) is HQ)

    def front_of(self, player: int) -> Sequence[Unit]:
        return self.front if self.front and self.front[0].player == player else ()

    def units(self, player: int) -> list[Unit]:
        """Those in its support line, then those in the front line."""
        units = [piece for piece in self.support[player] if type(piece) is Unit]
        return units + self.front if self.front and self.front[0].player == player else units

    def row_of(self, piece: Piece) -> list[Piece] | None:
        if piece in self.front:
            return cast(list[Piece], self.front)
        left, right = self.support
        return left if piece in left else right if piece in right else None

    def position_of(self, piece: Piece) -> Position | None:
        if (row := self.row_of(piece)) is None:
            return None
        return LineType.FRONT if piece in self.front else LineType.SUPPORT, row.index(piece)

    def find(self, key: str) -> Unit | None:
        for row in (self.front, *self.support):
            for piece in row:
                if piece.key == key and type(piece) is Unit:
                    return piece
        return None

    def can_advance(self, player: int) -> bool:
        return not self.front or (self.front[0].player == player and len(self.front) < ROW_SIZE)

    def remove(self, unit: Unit) -> None:
        row = self.row_of(unit)
        assert row is not None
        row.remove(unit)

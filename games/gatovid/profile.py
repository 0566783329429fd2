"""What an account owns in Gatovid, and the shop that sells it."""

from typing import Literal

import msgspec

from gameserver import Rejected

ItemType = Literal["board", "profile_pic"]

# By item id. The clients have the pictures built in and crash on any other id.
PRICES: dict[ItemType, tuple[int, ...]] = {
    "board": (0, 0, 20, 75, 150, 300),
    "profile_pic": (0, 0, 20, 75, 150, 300, 1000),
}
BOT_PICTURE = 7


class Item(msgspec.Struct, frozen=True):
    item_id: int
    type: ItemType


class Profile(msgspec.Struct):
    coins: int = 0
    picture: int = 0
    board: int = 0
    purchases: tuple[Item, ...] = (Item(0, "board"), Item(0, "profile_pic"))
    games: int = 0
    wins: int = 0
    playtime_mins: int = 0

    def buy(self, item: Item) -> None:
        prices = PRICES[item.type]
        if not 0 <= item.item_id < len(prices):
            raise Rejected("not_for_sale")
        if item in self.purchases:
            raise Rejected("already_owned")
        if self.coins < prices[item.item_id]:
            raise Rejected("too_dear", price=prices[item.item_id], coins=self.coins)
        self.coins -= prices[item.item_id]
        self.purchases += (item,)

    def use(self, picture: int | None, board: int | None) -> None:
        if picture is not None:
            self.picture = self._owned(Item(picture, "profile_pic"))
        if board is not None:
            self.board = self._owned(Item(board, "board"))

    def _owned(self, item: Item) -> int:
        if item not in self.purchases:
            raise Rejected("not_owned")
        return item.item_id

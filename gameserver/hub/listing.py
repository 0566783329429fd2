"""What matchmaking knows of one public open table, on whichever node the table runs."""

import msgspec

SearchKey = tuple[str, bytes]
"""The game and the options."""


class Listing(msgspec.Struct, frozen=True, array_like=True):
    """It travels between nodes, so add fields only at the end, with defaults."""

    code: str
    game: str
    version: int
    options: bytes
    free_seats: int
    """Those that are neither held nor promised."""
    unused_numbers: int
    """How many accounts may still sit here for the first time."""
    present: frozenset[int]
    """The accounts that sit here, and have their connection."""
    expected: frozenset[int]
    """The accounts that are promised a seat, or are cut off from one that they hold."""
    former: frozenset[int]
    """The accounts that have left. They are listed only once the unused numbers are fewer than the free seats."""
    removed: frozenset[int] = frozenset()
    """The accounts that the operator has removed, whose `join` would be refused."""

    @property
    def key(self) -> SearchKey:
        return self.game, self.options

    def has_seat_for(self, account: int, *, ahead: int = 0) -> bool:
        """`ahead` is how many others are about to be promised a seat."""
        if account in self.removed:
            return False
        if account in self.expected:
            return True
        has_number = self.unused_numbers > ahead or account in self.former
        return self.free_seats > ahead and has_number and account not in self.present

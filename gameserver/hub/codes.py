"""Room codes: four characters that nobody misreads."""

from collections.abc import Container
from random import Random

ALPHABET = "ACDEFGHJKLMNPQRSTUVWXY345679"
LENGTH = 4
CODE_COUNT: int = len(ALPHABET) ** LENGTH
# At most half of the codes are in use, so that a draw needs two tries on average.
MAX_OPEN_ROOMS = CODE_COUNT // 2

_AS_DIGITS = str.maketrans(ALPHABET, "0123456789abcdefghijklmnopqr")


def draw_code(random: Random, taken: Container[str]) -> str:
    while True:
        code = "".join(random.choices(ALPHABET, k=LENGTH))
        if code not in taken:
            return code


def read_code(typed: str) -> str:
    return typed.strip().upper()


def is_code(text: str) -> bool:
    return len(text) == LENGTH and all(letter in ALPHABET for letter in text)


class CodeSet:
    """A set of codes that takes the same 600 KB however many it holds."""

    def __init__(self) -> None:
        self._members = bytearray(CODE_COUNT)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __contains__(self, code: object) -> bool:
        return isinstance(code, str) and is_code(code) and bool(self._members[_number(code)])

    def add(self, code: str) -> None:
        number = _number(code)
        self._size += 1 - self._members[number]
        self._members[number] = 1

    def discard(self, code: str) -> None:
        number = _number(code)
        self._size -= self._members[number]
        self._members[number] = 0


def _number(code: str) -> int:
    return int(code.translate(_AS_DIGITS), len(ALPHABET))

"""Room codes: four characters that nobody misreads."""

from collections.abc import Container
from random import Random

ALPHABET = "ACDEFGHJKLMNPQRSTUVWXY345679"
LENGTH = 4
MAX_ROOMS = len(ALPHABET) ** LENGTH // 2  # at most half are taken, so a draw needs two tries on average


def draw_code(random: Random, taken: Container[str]) -> str:
    while (code := "".join(random.choices(ALPHABET, k=LENGTH))) in taken:
        pass
    return code


def read_code(typed: str) -> str:
    return typed.strip().upper()


def is_code(text: str) -> bool:
    return len(text) == LENGTH and all(letter in ALPHABET for letter in text)

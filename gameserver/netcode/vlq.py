"""Integers as text, in the Base64 VLQ of source maps: 5 bits to a character, the sign and the lowest first."""

from string import ascii_lowercase, ascii_uppercase, digits

# Below this size a number and its sign fit the 32 bits that JavaScript shifts.
LIMIT = 2**30

_DIGITS = ascii_uppercase + ascii_lowercase + digits + "+/"
_VALUES = {digit: value for value, digit in enumerate(_DIGITS)}
_GOES_ON = 32
# Writing looks up 10 bits at a time: those that more will follow, and the last.
_INNER = [_DIGITS[_GOES_ON | bits & 31] + _DIGITS[_GOES_ON | bits >> 5] for bits in range(1024)]
_LAST = [_DIGITS[bits] if bits < 32 else _DIGITS[_GOES_ON | bits & 31] + _DIGITS[bits >> 5] for bits in range(1024)]


def write(numbers: list[int]) -> str:
    text = ""
    for number in numbers:
        bits = 2 * number if number >= 0 else 1 - 2 * number
        while bits > 1023:
            text += _INNER[bits & 1023]
            bits >>= 10
        text += _LAST[bits]
    return text


def read(text: str) -> list[int]:
    numbers = []
    bits = shift = 0
    for digit in text:
        value = _VALUES[digit]
        bits |= (value & 31) << shift
        shift += 5
        if value < _GOES_ON:
            numbers.append(-(bits >> 1) if bits & 1 else bits >> 1)
            bits = shift = 0
    return numbers

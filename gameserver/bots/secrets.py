"""Whether a state holds anything that a seat cannot see, for games that have no `resample` to say so."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.msgpack import encode

from gameserver.game.turns import TurnGame

MOST_VALUES = 2000  # in a state; a larger one is taken to hold secrets
_NUDGES = 1, -1, 13, 60  # so that a view of a number's remainder or quotient does not pass for the whole of it


def has_secrets(game: TurnGame[Any, Any], state: Any, seat: int, seats: int) -> bool:
    """True if the seats' views differ, or if any one value of the state can change with this seat none the wiser."""
    if len({encode(game.view(state, other)) for other in range(seats)}) > 1:
        return True

    def seen(some: Any) -> bytes:
        return encode((game.view(some, seat), game.to_act(some), game.legal_actions(some, seat)))

    whole = [msgspec.json.decode(msgspec.json.encode(state))]
    places, truth = list(_places(whole)), seen(state)
    words = sorted({value for _, _, value in _places([msgspec.json.schema(type(state))]) if isinstance(value, str)})
    for holder, key, value in places if len(places) <= MOST_VALUES else ():
        for holder[key] in _others(value, words):
            try:
                if seen(msgspec.convert(whole[0], type(state), str_keys=True)) == truth:
                    return True
            except Exception:  # the type or the rules have no such value
                continue
        holder[key] = value
    return len(places) > MOST_VALUES


def _places(holder: Any) -> Iterator[tuple[Any, Any, object]]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, dict | list):
            yield from _places(value)
        else:
            yield holder, key, value


def _others(value: object, words: list[str]) -> list[object]:
    """`words` has every member of the state's enumerations."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + nudge for nudge in _NUDGES]
    return [word for word in (*words, "AAAA") if word != value] if isinstance(value, str) else []

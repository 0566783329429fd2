"""Makes up actions that `legal_actions` need not list."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any

import msgspec

from gameserver.game.stored_fields import Path
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import leaves, plain, value_at, with_value_at
from gameserver.tools.values import invent


def make_up_action(subject: Subject, listed: Sequence[Any], random: Random) -> tuple[Any, Path] | None:
    """An action that a client could send, and the field in which it differs from a listed one, if it has one."""
    model = random.choice(listed) if listed and random.random() < 0.6 else None
    kind = type(model) if model is not None else random.choice(list(subject.plugin.readers.values())).kind
    fields: Any = invent(subject.schema(kind), random, extreme=random.random() < 0.2)
    key: Path = ()
    parts = [part for part in leaves(plain(model)) if part[0] != ("event",)] if model is not None else []
    if parts:
        key, value = random.choice(parts)
        is_near = type(value) is int and random.random() < 0.6
        other = random.choice([value + 1, value - 1, -value, -1]) if is_near else value_at(fields, key)
        fields = with_value_at(plain(model), key, other)
    with suppress(msgspec.ValidationError):
        return msgspec.convert(fields, kind, str_keys=True), key
    return None

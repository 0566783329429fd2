"""How a field of an entity travels and is drawn."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from gameserver.game.faults import PluginError
from gameserver.game.hints import (
    Unresolved,
    alias_value,
    class_of,
    field_hints,
    is_alias,
    is_record,
    parts_of,
    records_in,
    records_under,
    return_hint,
)

MIN_STEP, MAX_STEP = 1e-12, 1e12

Blend = Literal["angle", "none"]


@dataclass(frozen=True, kw_only=True)
class Sync:
    """Marks a number, or a list of numbers, in a Struct entity: `x: Annotated[float, Sync(step=0.01)]`."""

    step: float | None = None
    """Protocol 2 rounds the field to a multiple of this, and so needs fewer bytes. The state is not rounded."""
    blend: Blend | None = None
    """Between two ticks, an "angle" in radians turns the short way round, and with "none" the field jumps."""

    def __post_init__(self) -> None:
        step = self.step
        is_number = isinstance(step, int | float) and not isinstance(step, bool)
        if step is not None and not (is_number and MIN_STEP <= step <= MAX_STEP):
            raise ValueError(f"the step of Sync must be a number from {MIN_STEP:g} to {MAX_STEP:g}, not {step!r}")
        if self.blend not in (None, *get_args(Blend)):
            raise ValueError(f'the blend of Sync must be "angle" or "none", not {self.blend!r}')


@cache
def syncs_of(kind: type) -> Mapping[str, Sync]:
    """By each field's name on the wire. Raises `PluginError` for a `Sync` that could have no effect."""
    syncs = {}
    for name, hint in field_hints(kind).items() if is_record(kind) else ():
        where = f"{kind.__name__}.{name}"
        if isinstance(hint, Unresolved) and _is_written_with_sync(kind, name):
            raise PluginError(f"{where} has a Sync that cannot be read: {hint.advice}")
        if (sync := sync_in(hint, where)) is None:
            continue
        if not (issubclass(kind, msgspec.Struct) and name in kind.__struct_fields__):
            raise PluginError(f"{where} has a Sync, which works only on a field of a msgspec.Struct")
        syncs[kind.__struct_encode_fields__[kind.__struct_fields__.index(name)]] = sync
    return syncs


def sync_in(hint: Any, where: str) -> Sync | None:
    """The `Sync` of a field with this annotation."""
    marks = list(_marks(hint, is_whole_field=True))
    if not marks:
        return None
    sync, is_whole_field = marks[0]
    if len(marks) > 1:
        raise PluginError(f"{where} has more than one Sync. Give step and blend to the same one")
    if not isinstance(sync, Sync):
        raise PluginError(f"{where} names the class Sync. Call it, as in Sync(step=0.01)")
    if not is_whole_field:
        raise PluginError(f"{where} has a Sync on its items. Put it on the field: Annotated[list[float], Sync(...)]")
    if not _may_hold_numbers(hint):
        raise PluginError(f"{where} has a Sync, but holds neither a number nor a list of numbers")
    return sync


def check_syncs(game: type, state_type: Any) -> None:
    """Look at every class that the annotations of the state and of `entities` lead to.

    An entity's class that they do not name is checked when the game first gives one.
    """
    declared = return_hint(game, "entities")
    entity_kinds = set(records_in(declared))
    for kind in records_under([state_type, declared]):
        syncs_of(kind)
    held_by_entities = records_under([hint for kind in entity_kinds for hint in field_hints(kind).values()])
    for kind in held_by_entities - entity_kinds:
        if syncs_of(kind):
            raise PluginError(f"{kind.__name__} has a Sync, but is a part of an entity, and not one itself")


def _marks(hint: Any, *, is_whole_field: bool, seen: tuple[Any, ...] = ()) -> Iterator[tuple[object, bool]]:
    """Each `Sync` in an annotation, and whether it stands for the whole field."""
    if is_alias(hint):
        if class_of(hint) not in seen:
            yield from _marks(alias_value(hint), is_whole_field=is_whole_field, seen=(*seen, class_of(hint)))
        return
    if get_origin(hint) is Annotated:
        yield from ((mark, is_whole_field) for mark in hint.__metadata__ if mark is Sync or isinstance(mark, Sync))
    is_wrapper = get_origin(hint) in (Annotated, Union, UnionType)
    for part in parts_of(hint):
        yield from _marks(part, is_whole_field=is_whole_field and is_wrapper, seen=seen)


def _may_hold_numbers(hint: Any) -> bool:
    kind = class_of(hint)
    if kind in (Annotated, Union, UnionType, list, tuple) and get_args(hint):
        return any(map(_may_hold_numbers, parts_of(hint)))
    if kind in (Any, object) or not inspect.isclass(kind):
        return hint is not ...
    is_sequence = issubclass(kind, list | tuple) or issubclass(list, kind)
    return kind not in (bool, NoneType) and (issubclass(kind, int | float) or is_sequence)


def _is_written_with_sync(kind: type, name: str) -> bool:
    return any("Sync(" in str(inspect.get_annotations(ancestor).get(name)) for ancestor in kind.__mro__)

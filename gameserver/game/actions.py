"""Typed actions, and how an event's argument becomes one."""

from collections.abc import Container, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from gameserver.game.refusals import Rejected

# Hidden from type checkers, which would make every author repeat `frozen=True`, though msgspec inherits it.
_FROZEN: dict[str, Any] = {"frozen": True}


class Action(msgspec.Struct, tag_field="event", omit_defaults=True, **_FROZEN):
    """Something that a player does: `class Take(Action, tag="take")`. The tag is its Socket.IO event."""


A = TypeVar("A", bound=Action)


def tag_of(kind: type[Action]) -> str:
    return str(kind.__struct_config__.tag)


class ActionReader(Generic[A]):
    """Reads one kind of action. One field travels bare or in an object; several travel as an object."""

    def __init__(self, kind: type[A], bare: Container[str] | None = None) -> None:
        """With `bare`, the first field travels bare if it is named there, however many others there are."""
        self.kind = kind
        fields = self._fields = kind.__struct_encode_fields__
        self.keys = frozenset(["event", *fields])
        """Those that it may have as an object."""
        self.bare_field = fields[0] if fields and (len(fields) == 1 if bare is None else fields[0] in bare) else None

    def read(self, arguments: Sequence[object]) -> A:
        if len(arguments) > 1:
            raise self._refusal(f"expected at most one argument, got {len(arguments)}")
        value = arguments[0] if arguments else None
        field = self.bare_field
        if value is None:
            value = {}
        elif field is not None and not (isinstance(value, dict) and (not value or value.keys() & self._fields)):
            value = {field: value}
        try:
            return msgspec.convert(value, self.kind, str_keys=True)
        except msgspec.ValidationError as error:
            raise self._refusal(str(error)) from None

    def _refusal(self, cause: str) -> Rejected:
        return Rejected("bad_argument", event=tag_of(self.kind), cause=cause)

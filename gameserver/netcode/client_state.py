"""What a client holds of one tick."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gameserver.netcode.blend import Entities
from gameserver.netcode.shapes import Shape


class Header(NamedTuple):
    """What a snapshot says beside its entities, in either layout."""

    tick: int
    base: int | None
    seq: int
    revision: int


@dataclass(slots=True)
class ClientState:
    entities: Entities = field(default_factory=dict)
    shape_of: dict[str, Shape] = field(default_factory=dict)
    """By id. In protocol 1 only an entity with a blend has one."""
    rows: dict[str, list[Any]] = field(default_factory=dict)
    """In protocol 2, each entity's values as they travelled."""
    shapes: dict[int, Shape] = field(default_factory=dict)
    """In protocol 2, those that the server has told of, by number."""

    def copy(self) -> "ClientState":
        """Entities and rows are shared, so they are replaced and never changed."""
        return ClientState(self.entities.copy(), self.shape_of.copy(), self.rows.copy(), self.shapes.copy())

    def remove(self, key: str) -> None:
        self.entities.pop(key, None)
        self.shape_of.pop(key, None)
        self.rows.pop(key, None)

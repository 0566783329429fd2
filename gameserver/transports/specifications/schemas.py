"""Turns types into JSON Schemas, and collects those that have a name for a file's `components`."""

from collections.abc import Collection
from typing import Any

import msgspec

Json = dict[str, Any]

VERSION = "2"
"""Of both files. It is the number of the newest protocol that they describe."""


class Schemas:
    def __init__(self, prefix: str = "", open_types: Collection[type] = ()) -> None:
        """The prefix keeps the two protocols' names apart. A game adds keys of its own to the open types."""
        self.named: dict[str, Json] = {}
        self._prefix = prefix
        self._open_names = {kind.__name__ for kind in open_types}

    def of(self, kind: object) -> Json:
        """A Struct gives a reference."""
        template = f"#/components/schemas/{self._prefix}{{name}}"
        [schema], components = msgspec.json.schema_components([kind], ref_template=template)
        for name, component in components.items():
            self._add(name, component)
        return schema

    def any_of(self, *kinds: object) -> Json:
        """msgspec has no union of Structs that carry no tag."""
        return self.of(kinds[0]) if len(kinds) == 1 else {"anyOf": [self.of(kind) for kind in kinds]}

    def _add(self, name: str, component: Json) -> None:
        full_name = component["title"] = self._prefix + name
        if "enum" in component.get("properties", {}).get("event", {}):
            # An action's tag is the name of its event, and does not travel in its argument.
            del component["properties"]["event"]
            component["required"].remove("event")
        if name in self._open_names:
            component["additionalProperties"] = True
        if self.named.setdefault(full_name, component) != component:
            raise TypeError(f"two different types are called {full_name}")


def fields_of(kind: type[msgspec.Struct]) -> Json:
    """The schema of a Struct that has no other in it, with no reference."""
    _, components = msgspec.json.schema_components([kind])
    schema: Json = components[kind.__name__]
    return schema

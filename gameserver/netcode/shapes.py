"""An entity's field names, and how each field is rounded and drawn. Protocol 2 sends that once for all of a kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, Self

from gameserver.game.faults import PluginError
from gameserver.game.sync import Sync

# JavaScript holds every integer below this exactly.
_EXACT = 2**53
_EXACT_FLOAT = float(_EXACT)


class Step(NamedTuple):
    """A fraction, so that 3 steps of 0.1 come to 0.3 and not to 0.30000000000000004."""

    numerator: float
    denominator: int

    @classmethod
    def of(cls, size: float) -> Self:
        numerator, denominator = Fraction(str(size)).as_integer_ratio()
        return cls(numerator, denominator) if max(numerator, denominator) < _EXACT else cls(size, 1)

    def count(self, value: Any) -> Any:
        """The nearest number of steps, also for each number in a list. Anything else stays as it is."""
        kind = type(value)
        if kind is not float and kind is not int:
            return [self.count(item) for item in value] if kind is list else value
        try:
            steps = value * self.denominator / self.numerator
            whole = round(steps)
        except OverflowError:
            raise PluginError("an entity holds a number that is too large for the step of its Sync") from None
        return whole if -_EXACT < whole < _EXACT else steps

    def value(self, count: Any) -> Any:
        """What a client makes of a count. A whole step gives integers."""
        kind = type(count)
        if kind is not float and kind is not int:
            return [self.value(item) for item in count] if kind is list else count
        return count * self.numerator if self.denominator == 1 else float(count) * self.numerator / self.denominator


@dataclass(eq=False, slots=True)
class Shape:
    number: int = 0
    names: Sequence[str] = ()
    steps: dict[str, Step] = field(default_factory=dict)
    blends: dict[str, str] = field(default_factory=dict)
    _stepped: list[tuple[int, Step, float, float]] = field(init=False)

    def __post_init__(self) -> None:
        steps = [(self.names.index(name), step) for name, step in self.steps.items()]
        self._stepped = [(index, step, float(step.numerator), float(step.denominator)) for index, step in steps]

    @classmethod
    def of(cls, number: int, names: Sequence[str], syncs: Mapping[str, Sync]) -> Self:
        steps = {name: Step.of(sync.step) for name, sync in syncs.items() if name in names and sync.step is not None}
        blends = {name: str(sync.blend) for name, sync in syncs.items() if name in names and sync.blend is not None}
        return cls(number, names, steps, blends)

    @classmethod
    def read(cls, number: int, described: Sequence[Any]) -> Self:
        """The inverse of `describe`."""
        fields = [{"name": each} if isinstance(each, str) else each for each in described]
        steps = {each["name"]: Step(*each["step"]) for each in fields if "step" in each}
        blends = {each["name"]: each["blend"] for each in fields if "blend" in each}
        return cls(number, [each["name"] for each in fields], steps, blends)

    def describe(self) -> list[object]:
        """Each field's name, or for one with a `Sync` an object."""
        described: list[object] = []
        for name in self.names:
            marks = {key: table[name] for key, table in (("step", self.steps), ("blend", self.blends)) if name in table}
            described.append({"name": name, **marks} if marks else name)
        return described

    def row_of(self, entity: dict[str, Any]) -> list[Any]:
        """The entity's values as they travel."""
        row = list(entity.values())
        for index, step, numerator, denominator in self._stepped:
            value = row[index]
            # Nearly every value is an ordinary float, which needs no call.
            if type(value) is float and -_EXACT_FLOAT < (steps := value * denominator / numerator) < _EXACT_FLOAT:
                row[index] = round(steps)
            else:
                row[index] = step.count(value)
        return row

    def entity_of(self, row: Sequence[Any]) -> dict[str, Any]:
        entity = dict(zip(self.names, row, strict=True))
        for name, step in self.steps.items():
            entity[name] = step.value(entity[name])
        return entity

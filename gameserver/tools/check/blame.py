"""Turns an error from a trial into a fault that names a method of the game."""

import re
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sized

import msgspec

from gameserver.engine.base import MalformedResult
from gameserver.engine.turns import NobodyToAct
from gameserver.game.faults import LimitError, PluginError
from gameserver.game.refusals import Rejected
from gameserver.game.stored_fields import Path
from gameserver.tools.check.faults import Fault
from gameserver.tools.check.source import Source
from gameserver.tools.check.watch import Watch

# In the paths of its errors, msgspec writes this for any key of a dict.
ANY_KEY = "..."

_KINDS = {
    MalformedResult: "malformed result",
    NobodyToAct: "no legal action",
    LimitError: "over a limit",
    PluginError: "broken contract",
}


def _is_list_of(kind: type | tuple[type, ...]) -> Callable[[object], bool]:
    return lambda given: isinstance(given, Iterable) and all(isinstance(item, kind) for item in given)


def _is_object(given: object) -> bool:
    return isinstance(given, Mapping | msgspec.Struct)


def _is_list_of_actions(given: object) -> bool:
    return isinstance(given, Sized) and hasattr(given, "__getitem__") and _is_list_of(msgspec.Struct)(given)


# The engine takes more than these tests do, so they only explain an error that it has already raised.
_ANSWERS: dict[str, tuple[Callable[[object], bool], str]] = {
    "to_act": (_is_list_of(int), "a list of seats"),
    "legal_actions": (_is_list_of_actions, "a list of actions"),
    "places": (lambda given: given is None or _is_list_of((int, type(None)))(given), "a list of places or None"),
    "view": (_is_object, "a dict or a Struct"),
    "entities": (lambda given: isinstance(given, Mapping), "a dict of entities by their ids"),
    "visible": (lambda given: given is None or isinstance(given, Iterable), "a list of ids or None"),
    "rewards": (lambda given: isinstance(given, Mapping), "a dict of integers"),
    "player_info": (lambda given: isinstance(given, Mapping), "a dict"),
}


def blame(error: BaseException, watch: Watch, source: Source) -> Fault:
    fault = error if isinstance(error, Fault) else _from_error(error, watch, source)
    fault.methods = fault.methods or (watch.last,)
    fault.since = watch.step if fault.since is None else fault.since
    fault.place = fault.place or source.raised_at(error)
    return fault


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, PluginError | Fault) else f"{type(error).__name__}: {error}"


def key_in(error: BaseException) -> Path:
    """The key that is missing, the path that msgspec gives, or the key that the core's message quotes."""
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str | int):
        return (error.args[0],)
    if found := re.search(r"at `\$(.*?)`", str(error)):
        return tuple(int(part) if part.isdecimal() else part for part in re.findall(r"\w+|(?<=\[)\.\.\.", found[1]))
    if isinstance(error, PluginError) and (found := re.search(r"(?:key|event) '(.*?)'|gave (\w+)=", str(error))):
        return (found[1] or found[2],)
    return ()


def _from_error(error: BaseException, watch: Watch, source: Source) -> Fault:
    kind = next((kind for cause, kind in _KINDS.items() if isinstance(error, cause)), "exception")
    if error is watch.raised or source.raised_at(error) is not None:
        if isinstance(error, Rejected) and watch.last in ("apply", "step"):
            return Fault(kind, f"{watch.last} raised Rejected({error.code!r}), and only validate may refuse")
        return Fault(kind, describe(error), key=key_in(error))
    if isinstance(error, PluginError):
        named = [word for word in re.findall(r"(\w+) (?:gave|did|has)\b", str(error)) if word in watch.answers]
        return Fault(kind, str(error), *named[:1], key=key_in(error))
    # The engine has tripped over something that the game gave it.
    for name, (fits, wanted) in sorted(_ANSWERS.items(), key=lambda entry: entry[0] != watch.last):
        if name in watch.answers and not fits(watch.answers[name]):
            return Fault("broken contract", f"{name} gave {reprlib.repr(watch.answers[name])}, not {wanted}", name)
    given = reprlib.repr(watch.answers.get(watch.last))
    return Fault(kind, f"{describe(error)}, after {watch.last} gave {given}", key=key_in(error))

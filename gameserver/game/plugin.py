"""A game class, checked and made ready to host."""

import inspect
import math
import re
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec

from gameserver.game.actions import Action, ActionReader, tag_of
from gameserver.game.base import Game
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.game.turns import TurnGame

MAX_SEATS = 256
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")


class PluginError(Exception):
    """A game broke the contract. The message is for its author."""


class Plugin:
    """What the core works out once for each game: its codecs and its texts."""

    def __init__(self, kind: type[Game], language: str = "en") -> None:
        if not (inspect.isclass(kind) and issubclass(kind, TurnGame)):
            raise PluginError(f"{kind!r} is not a subclass of TurnGame")
        _check_declarations(kind)
        state_type, action_type = _type_arguments(kind, TurnGame)
        self.game: TurnGame[Any, Any] = kind()
        self.name = kind.name
        self.texts = Texts(kind.texts, language)
        self.readers = {tag_of(action): ActionReader(action) for action in _action_kinds(action_type)}
        self.states: msgspec.msgpack.Decoder[Any] = msgspec.msgpack.Decoder(state_type)
        self.actions: msgspec.msgpack.Decoder[Any] = msgspec.msgpack.Decoder(action_type)
        self._profiles = msgspec.json.Decoder(kind.profile_type)
        self._options = msgspec.json.Decoder(kind.options_type)
        try:
            self.profile(None)
        except msgspec.ValidationError as error:
            raise PluginError(f"every field of profile_type needs a default: {error}") from None

    def profile(self, stored: bytes | None) -> Any:
        return self._profiles.decode(stored or b"{}")

    def options(self, stored: bytes) -> Any:
        return self._options.decode(stored)

    def read_options(self, given: dict[str, Any] | None) -> bytes:
        """A client's options with the defaults filled in, so that equal choices give equal bytes."""
        given, kind = given or {}, self.game.options_type
        if unknown := given.keys() - set(kind.__struct_encode_fields__):
            raise Rejected("bad_options", cause=f"{self.name} has no option {min(unknown)[:40]!r}")
        try:
            return msgspec.json.encode(msgspec.convert(given, kind, str_keys=True), order="deterministic")
        except msgspec.ValidationError as error:
            raise Rejected("bad_options", cause=error) from None

    def copy(self, state: Any) -> Any:
        """The state as it would come back from storage."""
        try:
            return self.states.decode(msgspec.msgpack.encode(state))
        except (msgspec.ValidationError, TypeError, OverflowError) as error:
            raise PluginError(f"the state does not survive storing: {error}") from error


def _check_declarations(kind: type[Game]) -> None:
    for attribute, expected in (("name", str), ("min_players", int), ("max_players", int), ("version", int)):
        if not isinstance(getattr(kind, attribute, None), expected):
            raise PluginError(f"{kind.__name__}.{attribute} must be set, as {expected.__name__}")
    if not _NAME.fullmatch(kind.name):
        raise PluginError(f"the name {kind.name!r} must be a lower-case letter, then up to 31 of a-z, 0-9, _ and -")
    if not 1 <= kind.min_players <= kind.max_players <= MAX_SEATS:
        raise PluginError(f"1 <= min_players <= max_players <= {MAX_SEATS} must hold")
    if issubclass(kind, TurnGame) and not (
        isinstance(kind.turn_seconds, int | float) and 0 < kind.turn_seconds < math.inf
    ):
        raise PluginError("turn_seconds must be a positive number")
    if inspect.isabstract(kind):
        raise PluginError(f"{kind.__name__} lacks {', '.join(sorted(vars(kind)['__abstractmethods__']))}")


def _type_arguments(kind: type, generic: type) -> tuple[Any, ...]:
    for ancestor in kind.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            origin, arguments = get_origin(base), get_args(base)
            if origin is generic and not any(isinstance(argument, TypeVar) for argument in arguments):
                return arguments
    raise PluginError(f"name the state and action types: class {kind.__name__}({generic.__name__}[State, MyAction])")


def _action_kinds(union: Any) -> tuple[type[Action], ...]:
    kinds = get_args(union) if get_origin(union) in (Union, UnionType) else (union,)
    for kind in kinds:
        if not (inspect.isclass(kind) and issubclass(kind, Action) and isinstance(kind.__struct_config__.tag, str)):
            raise PluginError(f'{kind!r} must be declared like: class Take(Action, tag="take")')
    return kinds

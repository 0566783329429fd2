"""A game class, checked and made ready to host."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec

from gameserver.game.actions import Action, ActionReader, tag_of
from gameserver.game.base import Game
from gameserver.game.faults import PluginError
from gameserver.game.hooks import find_hooks
from gameserver.game.profiles import ProfileCodec
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.game.sync import check_syncs
from gameserver.game.texts import Texts
from gameserver.game.turns import TurnGame

MAX_SEATS = 1024
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")


class Plugin:
    """What the core works out once for each game: its codecs and its texts."""

    def __init__(self, kind: type[Game], language: str = "en") -> None:
        if not (inspect.isclass(kind) and issubclass(kind, TurnGame | RealtimeGame)):
            raise PluginError(f"{kind!r} is not a subclass of TurnGame or RealtimeGame")
        _check_declarations(kind)
        self.realtime = issubclass(kind, RealtimeGame)
        self.contract: type[Game] = RealtimeGame if self.realtime else TurnGame
        self.state_type, self.move_type = _type_arguments(kind, self.contract)
        if self.realtime:
            check_syncs(kind, self.state_type)
        self.game: TurnGame[Any, Any] | RealtimeGame[Any, Any] = kind()
        self.name = kind.name
        self.hooks, self.warnings = find_hooks(self.game, self.contract)
        self.has_standing_room = self.overrides("standing_options")
        # A game that is older than recordings may have something else of that name.
        self.is_recorded = issubclass(kind, RealtimeGame) and kind.recorded is True
        self.has_own_clock = self.overrides("turn_deadline") or self.overrides("next_alarm")
        self.takes_stakes = self.overrides("take_stake")
        self.has_own_format = self.overrides("dump") or self.overrides("load")
        self.fewest_matched = max(kind.min_players, kind.min_humans)
        self.texts = Texts(kind.texts, language)
        self.readers = {} if self.realtime else {tag_of(a): ActionReader(a) for a in _action_kinds(self.move_type)}
        self.dump: Callable[[Any], bytes] = self.game.dump if self.has_own_format else msgspec.msgpack.encode
        self._states = None if self.has_own_format else msgspec.msgpack.Decoder(self.state_type)
        self.actions: msgspec.msgpack.Decoder[Any] = msgspec.msgpack.Decoder(self.move_type)
        self.profiles = ProfileCodec(self.game, self.hooks)
        self.warnings += self.profiles.warnings
        self._options = msgspec.json.Decoder(kind.options_type)
        self._loadouts = msgspec.json.Decoder(kind.loadout_type)
        for member in ("profile_type", "loadout_type"):
            decoder = msgspec.json.Decoder(getattr(kind, member))
            try:
                decoder.decode(msgspec.json.encode(decoder.decode(b"{}")))
            except msgspec.ValidationError as error:
                raise PluginError(f"every field of {member} needs a default of its own type: {error}") from None
        for field in msgspec.structs.fields(kind.options_type):
            if field.default is not msgspec.NODEFAULT:
                try:
                    msgspec.json.decode(msgspec.json.encode(field.default), type=field.type)
                except msgspec.ValidationError as error:
                    raise PluginError(f"the default of the option {field.name} is not of its type: {error}") from None

    def overrides(self, hook: str) -> bool:
        """Whether the game has its own version of an optional method of its contract."""
        return hook in self.hooks

    def profile(self, stored: bytes | None) -> Any:
        return self.profiles.read(stored)

    def options(self, stored: bytes | str) -> Any:
        return self._options.decode(stored)

    def read_options(self, given: dict[str, Any] | None) -> bytes:
        """A client's options with the defaults filled in, so that equal choices give equal bytes."""
        return self._read(given or {}, self.game.options_type, self.game.check_options, "bad_options")

    def loadout(self, stored: bytes | None) -> Any:
        return None if stored is None else self._loadouts.decode(stored)

    def read_loadout(self, given: dict[str, Any] | None) -> bytes | None:
        return self._read(given, self.game.loadout_type, self.game.check_loadout, "bad_loadout") if given else None

    def _read(
        self, given: dict[str, Any], kind: type[msgspec.Struct], check: Callable[[Any], None], code: str
    ) -> bytes:
        if unknown := given.keys() - set(kind.__struct_encode_fields__):
            what = "option" if code == "bad_options" else "loadout field"
            raise Rejected(code, cause=f"{self.name} has no {what} {min(unknown)[:40]!r}")
        try:
            chosen = msgspec.convert(given, kind, str_keys=True)
        except msgspec.ValidationError as error:
            raise Rejected(code, cause=error) from None
        check(chosen)
        stored = msgspec.json.encode(chosen, order="deterministic")
        # A default that does not fit its annotation must fail here, and not later in a room.
        msgspec.json.decode(stored, type=kind)
        return stored

    def load(self, stored: bytes) -> Any:
        """A state, from what `dump` made of it."""
        return self.game.load(stored, self.state_type) if self._states is None else self._states.decode(stored)

    def copy(self, state: Any) -> Any:
        """The state as it would come back from storage."""
        try:
            return self.load(self.dump(state))
        except (msgspec.ValidationError, TypeError, OverflowError, UnicodeError) as error:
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
    if issubclass(kind, RealtimeGame) and not (
        isinstance(kind.tick_seconds, int | float) and 0.01 <= kind.tick_seconds <= 1
    ):
        raise PluginError("tick_seconds must be from 0.01 to 1")
    if issubclass(kind, RealtimeGame) and not 0 <= kind.rewind_seconds <= 2:
        raise PluginError("rewind_seconds must be from 0 to 2")
    if not all(isinstance(table, Mapping) for table in kind.texts.values()):
        raise PluginError('texts go by language first: {"en": {"code": "text"}}')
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

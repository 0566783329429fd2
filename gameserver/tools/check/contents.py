"""Checks what a game makes: states that must be stored, and views, events and the like that clients must read."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import msgspec

from gameserver.engine.base import Engine
from gameserver.engine.stored_state import encode_state
from gameserver.game.announcements import Announcement, GameEvent, read_audience
from gameserver.game.base import Outcome
from gameserver.game.faults import LimitError
from gameserver.game.finite import has_non_finite
from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import Path, show_path
from gameserver.tools.check.blame import ANY_KEY, key_in
from gameserver.tools.check.faults import Fault
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.traced_context import TracedContext
from gameserver.tools.check.trees import (
    first_difference,
    leaves,
    pack_state,
    plain,
    plain_state,
    unpack,
    value_at,
    with_value_at,
)

MAX_EXACT_INTEGER = 2**53

# In JSON, only a number with this many digits before any point can be past it.
_LONG_NUMBER = re.compile(rb"[:,\[]\s*-?\d{16}")


def check_sent(value: object, what: str, method: str, key: Path = ()) -> bytes:
    """Gives the JSON."""
    try:
        encoded = msgspec.json.encode(value)
    except (TypeError, OverflowError, UnicodeError) as error:
        path = _first_part(value, _cannot_encode(msgspec.json.encode))
        raise Fault("broken contract", f"{what} is not JSON: {error}", method, key=key + path) from None
    if b"null" in encoded and has_non_finite(value):
        raise Fault("non-finite number", f"{what} holds NaN or infinity", method, key=key + _non_finite_part(value))
    if _LONG_NUMBER.search(b":" + encoded):
        for path, leaf in leaves(msgspec.json.decode(encoded), key):
            if type(leaf) is int and abs(leaf) > MAX_EXACT_INTEGER:
                cause = f"{what} has {leaf} at {show_path(path)}. JavaScript rounds integers past 2^53: send it as text"
                raise Fault("integer too large", cause, method, key=path)
    return encoded


def check_events(announcements: Iterable[Announcement], context: TracedContext) -> None:
    for event in announcements:
        if isinstance(event, GameEvent):
            origin = context.origin_of(event)
            try:
                check_sent(msgspec.json.decode(event.data), "an event", origin.method, (event.name,))
            except Fault as fault:
                fault.place = origin.place
                raise


def check_player_info(plugin: Plugin, profile: bytes | None) -> None:
    if plugin.overrides("player_info"):
        for own, is_ai in (True, False), (False, False), (False, True):
            shown = plugin.game.player_info(plugin.profile(profile), own=own, is_ai=is_ai)
            check_sent(dict(shown), "a player's info", "player_info")


def check_storing(subject: Subject, state: Any) -> bytes:
    """Gives the state as it is stored."""
    plugin, writer = subject.plugin, subject.watch.last_writer
    if state is None:
        raise Fault("broken contract", "setup gave None, not a state", "setup")
    try:
        stored = encode_state(plugin, state)
        plugin.load(stored)
    except (LimitError, msgspec.ValidationError) as error:
        if "over the limit" in str(error):
            raise Fault("over a limit", str(error), writer) from None
        if plugin.has_own_format:
            raise Fault("does not survive storing", str(error), key=key_in(error)) from error
        if isinstance(error, LimitError):
            key = _first_part(state, _cannot_encode(msgspec.msgpack.encode))
        else:
            key = _with_dict_keys(key_in(error), msgspec.msgpack.decode(stored), plugin.state_type)
        cause = str(error).removeprefix("the state does not survive storing: ")
        raise Fault(
            "does not survive storing", cause, writer, key=key, measure=lambda now: _is_storable(plugin, now)
        ) from None
    if not plugin.has_own_format and has_non_finite(state):
        key = _non_finite_part(state)
        raise Fault("non-finite number", "the state holds NaN or infinity", writer, key=key, measure=has_non_finite)
    return stored


def check_unchanged(plugin: Plugin, state: Any, packed: bytes, *methods: str) -> None:
    """`packed` is what `pack_state` gave before these methods ran."""
    if pack_state(plugin, state) == packed:
        return
    is_dump = plugin.has_own_format or plugin.realtime
    before = plain_state(plugin, plugin.load(packed)) if is_dump else unpack(packed)
    key = first_difference(before, plain_state(plugin, state)) or ()
    own = [method for method in methods if plugin.overrides(method)] or methods
    cause = "{method} must only read it"
    raise Fault("changes the state", cause, *own, key=key, measure=lambda now: pack_state(plugin, now))


def audience_of(engine: Engine, state: Any, seat: int) -> tuple[int, ...] | None:
    given = engine.plugin.game.chat_audience(state, seat)
    return None if given is None else read_audience(given, len(engine.places), "chat_audience")


def check_ending(subject: Subject, engine: Engine) -> None:
    """Reward and settle every seat. In a match that is not over, all count as first."""
    plugin = subject.plugin
    for seat, place in enumerate(engine.result or [1] * len(engine.places)):
        try:
            rewards = engine.rewards(seat)
        except msgspec.ValidationError:
            given = dict(plugin.game.rewards(engine.state, seat))
            key = _with_dict_keys((ANY_KEY,), given, dict[str, int | None])
            raise Fault(
                "broken contract", f"rewards gave {given!r}, not integers by name", "rewards", key=key
            ) from None
        check_sent(rewards, "a reward", "rewards")
        profile = plugin.profile(subject.profile)
        plugin.game.settle(profile, Outcome(place, rewards, 60, plugin.options(subject.options)))
        check_player_info(plugin, plugin.profiles.write(profile, subject.profile))


def _is_storable(plugin: Plugin, state: Any) -> bool:
    plugin.copy(state)
    return True


def _cannot_encode(encode: Callable[[object], bytes]) -> Callable[[object], bool]:
    def test(part: object) -> bool:
        with suppress(TypeError, OverflowError, UnicodeError):
            return not encode(part)
        return True

    return test


def _with_dict_keys(path: Path, tree: Any, kind: Any) -> Path:
    """msgspec does not say which entry of a dict is of the wrong type, so each is tried alone."""
    if ANY_KEY not in path:
        return path
    at = path.index(ANY_KEY)
    entries = value_at(tree, path[:at])
    for key, value in entries.items() if isinstance(entries, dict) else ():
        alone = with_value_at(tree, path[:at], {key: value})
        try:
            msgspec.msgpack.decode(msgspec.msgpack.encode(alone), type=kind)
        except (msgspec.ValidationError, TypeError) as error:
            if not isinstance(error, msgspec.ValidationError) or len(key_in(error)) >= len(path):
                return _with_dict_keys((*path[:at], key, *path[at + 1 :]), alone, kind)
    return path[:at]


def _non_finite_part(value: object) -> Path:
    parts = leaves(plain(value))
    return next((path for path, leaf in parts if isinstance(leaf, float) and not math.isfinite(leaf)), ())


def _first_part(value: object, is_wrong: Callable[[object], bool]) -> Path:
    """The path of the smallest part that is wrong. It works on values that cannot be made plain."""
    parts: Iterable[tuple[Any, object]] = ()
    if isinstance(value, msgspec.Struct):
        parts = msgspec.structs.asdict(value).items()
    elif isinstance(value, dict):
        parts = value.items()
    elif isinstance(value, list | tuple):
        parts = enumerate(value)
    return next(((key, *_first_part(part, is_wrong)) for key, part in parts if is_wrong(part)), ())

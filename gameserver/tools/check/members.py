"""Checks the members of a game that need no match: what loading warns of, policies, profiles and migrations."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

import msgspec

from gameserver.game.advice import advise
from gameserver.rooms.policy import RoomKind, choose_policy
from gameserver.rooms.timing import Timing
from gameserver.tools.check.contents import check_player_info
from gameserver.tools.check.faults import Fault, GameWarning
from gameserver.tools.check.seating import CannotPay, Seating
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import leaves, plain, with_value_at
from gameserver.tools.values import invent

OPTIONS_TRIED = 20
# Where a new account cannot pay, each number in its profile is tried at this.
RICH = 1_000_000


def read_advice(subject: Subject) -> Fault | None:
    """This needs the game's hooks as they are, so it comes before the watch is installed."""
    fault = None
    for advice in advise(subject.plugin):
        if advice.is_fault and fault is None:
            place = subject.source.defined_at(advice.member)
            fault = Fault("broken contract", advice.text, advice.member, place=place)
        else:
            subject.warn(advice.text, GameWarning(advice.text, advice.member))
    return fault


def check_members(subject: Subject) -> None:
    plugin = subject.plugin
    check_player_info(plugin, subject.profile)
    kinds: list[RoomKind] = ["private", "public"]
    for kind in kinds:
        choose_policy(plugin, subject.options, kind, Timing())
    if plugin.overrides("check_options"):
        _try_options(subject)
    if plugin.overrides("migrate_profile") and type(plugin.game.profile_version) is int:
        stored = msgspec.json.encode(plugin.profile(subject.profile))
        _try_migration(subject, "migrate_profile", plugin.game.profile_version, lambda: msgspec.json.decode(stored))


def check_state_migration(subject: Subject, stored: bytes) -> None:
    plugin = subject.plugin
    if plugin.overrides("migrate_state"):
        read = (lambda: stored) if plugin.has_own_format else (lambda: msgspec.msgpack.decode(stored))
        _try_migration(subject, "migrate_state", plugin.game.version, read)


def find_paying_profile(subject: Subject, players: int) -> bool:
    """Tell whether there is one with which to play. If it is not the one that was asked for, warn of that."""
    refusal = _refusal(subject, players)
    if refusal is None:
        return True
    plugin, asked_for = subject.plugin, subject.profile
    profile = plain(plugin.profile(asked_for))
    for path, leaf in list(leaves(profile)):
        if type(leaf) is int:
            profile = with_value_at(profile, path, max(leaf, RICH))
    with suppress(msgspec.ValidationError):
        subject.profile = plugin.profiles.write(msgspec.convert(profile, plugin.game.profile_type, str_keys=True), None)
    pays = _refusal(subject, players) is None
    whose = "a new account's profile" if asked_for is None else "this profile"
    instead = f"The games were played with each of its numbers at {RICH:,}" if pays else "No game could be played"
    text = f"take_stake refuses {whose}: {refusal}. {instead}. Give one that can pay with --profile"
    subject.warn("cannot pay", GameWarning(text, "take_stake"))
    return pays


def _refusal(subject: Subject, players: int) -> str | None:
    try:
        Seating(subject, 0, players)
    except CannotPay as refusal:
        return str(refusal)
    return None


def _try_options(subject: Subject) -> None:
    """Whatever `check_options` raises refuses the options, so only the watch can find a fault here."""
    random, schema = Random(0), subject.schema(subject.plugin.game.options_type)
    for _ in range(OPTIONS_TRIED):
        given: Any = invent(schema, random)
        try:
            subject.plugin.read_options(given)
        except Fault:
            raise
        except Exception:
            continue


def _try_migration(subject: Subject, hook: str, version: int, read: Callable[[], Any]) -> None:
    """There is no older data to give it, only today's. So it may raise anything, but must not forget to return."""
    for older in range(max(1, version - 1), version):
        try:
            migrated = getattr(subject.plugin.game, hook)(read(), older)
        except Fault:
            raise
        except Exception:
            continue
        if migrated is None:
            raise Fault("broken contract", f"{hook} gave None for version {older}. It must return what it made", hook)

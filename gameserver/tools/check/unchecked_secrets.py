"""Warns where leaks cannot be looked for: in a game with secrets and no `resample`, or with one that does nothing."""

from itertools import islice
from typing import Any

import msgspec

from gameserver.game.stored_fields import Path, show_path
from gameserver.tools.check.faults import GameWarning
from gameserver.tools.check.match import Match
from gameserver.tools.check.reveals import inconclusive
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import differences, first_difference, pack, plain, plain_state, with_value_at

NO_RESAMPLE = "no resample"
# Of the parts that chance has dealt differently, so many are tried one by one.
MAX_PARTS_TRIED = 20


def look_for_secrets(subject: Subject, one: Match, other: Match, *, by_chance: bool) -> None:
    """The two matches differ in their last step alone: in the action that was played, or else in its chance."""
    plugin = subject.plugin
    if one.is_over or other.is_over or one.engine.acting != other.engine.acting:
        return
    with inconclusive():
        state, other_state = plain_state(plugin, one.engine.state), plain_state(plugin, other.engine.state)
        if (key := first_difference(state, other_state)) is not None:
            _warn_if_unseen(subject, one, other.engine.state, key)
        if not by_chance or plugin.has_own_format:
            return
        # Chance may also have dealt something that all see. A lone value, such as who began, may follow from that.
        inner = (each for each in differences(state, other_state) if len(each[0]) > 1)
        for key, _, value in islice(inner, MAX_PARTS_TRIED):
            mixed = msgspec.convert(with_value_at(state, key, value), plugin.state_type, str_keys=True)
            _warn_if_unseen(subject, one, mixed, key)


def warn_of_secret_turns(subject: Subject) -> None:
    _warn(subject, "room_policy gives secret_turns", "room_policy", ("secret_turns",))


def warn_of_idle_resample(subject: Subject) -> None:
    if subject.resamples and not subject.resample_changes_something:
        text = (
            "resample never changed anything, so no leak could be found. If there are secrets, it must deal them anew"
        )
        subject.warn("idle resample", GameWarning(text, "resample"))


def _warn_if_unseen(subject: Subject, match: Match, other_state: Any, key: Path) -> None:
    for seat in match.seating.present:
        if _sight(match, match.engine.state, seat) == _sight(match, other_state, seat):
            _warn(subject, f"seat {seat} cannot see {show_path(key) or 'all of the state'}", "view", key)


def _sight(match: Match, state: Any, seat: int) -> bytes:
    game = match.engine.game
    legal = game.legal_actions(state, seat) if seat in match.engine.acting else None
    return pack([plain(game.view(state, seat)), legal])


def _warn(subject: Subject, evidence: str, member: str, key: Path) -> None:
    text = f"{evidence}, and the game has no resample, so leaks of its secrets were not looked for"
    subject.warn(NO_RESAMPLE, GameWarning(text, member, key))

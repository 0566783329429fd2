"""Finds leaks in a position: what a viewer can observe must not change when `resample` deals the secrets anew."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import msgspec

from gameserver.game.refusals import Rejected
from gameserver.game.stored_fields import Path, show_path
from gameserver.tools.check.contents import audience_of
from gameserver.tools.check.faults import Fault
from gameserver.tools.check.made_up_actions import make_up_action
from gameserver.tools.check.match import Match
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import first_difference, pack, plain


def resample(match: Match, seat: int, random: Random) -> Any:
    other = match.engine.game.resample(match.engine.state, seat, random)
    if other is None:
        raise Fault("broken contract", "resample gave None, not a state", "resample")
    return other


class Comparison:
    """The true state, and another that one seat cannot tell from it. Spectators know no more than any seat."""

    def __init__(self, subject: Subject, match: Match, seat: int, other: Any) -> None:
        self._subject, self._match, self._seat = subject, match, seat
        self._game, self._state, self._other = match.engine.game, match.engine.state, other

    def check_views(self, views: Mapping[int | None, bytes]) -> None:
        for viewer in self._seat, None:
            shown = msgspec.json.encode(self._game.view(self._other, viewer))
            if shown == views[viewer]:
                continue
            key = first_difference(msgspec.json.decode(views[viewer]), msgspec.json.decode(shown))
            if key is not None:
                whose = "the spectators'" if viewer is None else "its"
                raise self._leak(f"{show_path(key)!r} changes in {whose} view", "view", key)

    def check_turns(self) -> None:
        game, plugin, acting = self._game, self._subject.plugin, list(self._match.engine.acting)
        others = list(game.to_act(self._other))
        if self._match.seating.policy.secret_turns:
            acting, others = ([seat for seat in seats if seat == self._seat] for seats in (acting, others))
            if acting != others:
                raise self._leak("to_act changes whether it may act", "to_act")
        elif acting != others:
            advice = "Everybody is told who may act, unless room_policy gives secret_turns=True"
            raise self._leak(f"to_act changes from {acting} to {others}. {advice}", "to_act")
        if plugin.overrides("turn_deadline"):
            for seat in acting:
                due, other_due = game.turn_deadline(self._state, seat), game.turn_deadline(self._other, seat)
                if due != other_due:
                    raise self._leak(f"the deadline of seat {seat} changes from {due} to {other_due}", "turn_deadline")
        elif acting and game.turn_number(self._state) != game.turn_number(self._other):
            raise self._leak("turn_number changes, which starts the deadline again", "turn_number")

    def check_legal_actions(self, legal: Sequence[Any]) -> None:
        if pack(self._game.legal_actions(self._other, self._seat)) != pack(legal):
            raise self._leak("its legal actions change", "legal_actions")

    def check_chat(self, audiences: Mapping[int, tuple[int, ...] | None]) -> None:
        """A seat learns whom it hears and whether it may speak, and not who hears it."""
        seat = self._seat
        for speaker, audience in audiences.items():
            other = audience_of(self._match.engine, self._other, speaker)
            if (audience is None) != (other is None):
                change = f"whether everybody hears seat {speaker}"
            elif speaker == seat and (audience == ()) != (other == ()):
                change = "whether it may speak"
            elif speaker != seat and (seat in (audience or ())) != (seat in (other or ())):
                change = f"whether it hears seat {speaker}"
            else:
                continue
            raise self._leak(f"chat_audience changes {change}", "chat_audience")

    def check_refusal(self, legal: Sequence[Any] | None, random: Random) -> None:
        made_up = make_up_action(self._subject, legal or (), random)
        if made_up is None or (legal is None and not isinstance(made_up[0], self._game.anytime)):
            return
        action = made_up[0]
        answer, other = self._answer(self._state, action), self._answer(self._other, action)
        if answer == other:
            return
        if answer is None or other is None or answer["code"] != other["code"]:
            key: Path = ((answer or other or {})["code"],)
        else:
            key = (answer["code"], *(first_difference(answer["fields"], other["fields"]) or ()))
        said, other_said = ("accepted" if each is None else repr(each["text"]) for each in (answer, other))
        change = f"changes from {said} to {other_said}" if said != other_said else "changes"
        raise self._leak(f"the refusal of {action!r} {change}", "validate", key)

    def _answer(self, state: Any, action: Any) -> dict[str, Any] | None:
        """What the seat is told, or None if the action is accepted."""
        try:
            self._game.validate(state, self._seat, action)
        except Rejected as refusal:
            text = self._subject.plugin.texts.render(refusal.code, refusal.fields, refusal.text)
            return {"code": refusal.code, "text": text, "fields": plain(refusal.fields, type_name)}
        except Fault:
            raise
        except Exception:
            return {"code": "game_error", "text": "game_error", "fields": {}}
        return None

    def _leak(self, change: str, method: str, key: Path = ()) -> Fault:
        return Fault("leak", f"when what seat {self._seat} cannot see is dealt anew, {change}", method, key=key)


def type_name(value: object) -> str:
    """Stands for a field that is not JSON. Its text may hold an address in memory, which always differs."""
    return type(value).__name__

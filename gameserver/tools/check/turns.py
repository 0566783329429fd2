"""One trial of a turn game."""

import hashlib
import random as global_random
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

import msgspec

from gameserver.adapters.views import Views
from gameserver.engine.turns import NobodyToAct, TurnEngine
from gameserver.game.context import Context
from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.game.refusals import Rejected
from gameserver.tools.check.faults import (
    Fault,
    Moves,
    Trial,
    check_ending,
    check_finite,
    check_profiles,
    set_hang_alarm,
)
from gameserver.tools.values import invent

MAX_ACTIONS = 10_000
# Of the legal actions in one position, so many are validated.
MAX_VALIDATED = 50

T = TypeVar("T")


def _pack(value: object) -> bytes:
    """With sets in order. Keys become text, because only those can be sorted."""
    return msgspec.msgpack.encode(msgspec.to_builtins(value, str_keys=True, order="deterministic"))


def _difference(one: bytes, other: bytes) -> str | None:
    """The first field in which two packed states differ. 0 and 0.0 do not."""
    left, right = msgspec.msgpack.decode(one), msgspec.msgpack.decode(other)
    if isinstance(left, dict) and isinstance(right, dict):
        return next((repr(key) for key in left | right if left.get(key) != right.get(key)), None)
    return None if left == right else "the state"


def digest(engine: TurnEngine) -> bytes:
    """The order of the legal actions counts, because a timeout draws from them."""
    choices = [engine.legal_actions(seat) for seat in engine.acting]
    return hashlib.blake2b(_pack((engine.state, choices)), digest_size=8).digest()


def _set_up(plugin: Plugin, options: bytes, trial: Trial) -> TurnEngine:
    """Unlike a room, this keeps the very state that `setup` made, to find what storing would change."""
    context = trial.context(plugin, options)
    engine = TurnEngine.untimed(plugin, Policy(), context)
    engine.set_up(engine.game.setup(context), trial.players)
    return engine


def digests(plugin: Plugin, options: bytes, trial: Trial) -> Iterator[bytes]:
    """Play a trial's moves again, with none of the checker's own tests."""
    engine = _set_up(plugin, options, trial)
    engine.review(now=0)
    for seat, action in trial.moves:
        yield digest(engine)
        engine.play(seat, action, now=0)
    yield digest(engine)


class TurnTrial:
    _engine: TurnEngine

    def __init__(self, plugin: Plugin, options: bytes, seed: int, players: int) -> None:
        self._plugin, self._options = plugin, options
        self._trial, self._random, self._views = Trial(seed, players), Random(f"moves {seed}"), Views()
        self._packed = b""  # The state, as it must stay until the next move.

    def run(self, script: Moves | None = None) -> Trial:
        """Play at random to the end, or play what is legal of the script."""
        trial, chance = self._trial, global_random.getstate()
        with trial.catching():
            try:
                self._play(script)
            finally:
                if global_random.getstate() != chance:
                    raise Fault("not deterministic", "it draws from the random module, not from ctx.random")
        return trial

    def _context(self, seed: int) -> Context:
        return self._trial.context(self._plugin, self._options, seed)

    def _play(self, script: Moves | None) -> None:
        """A twin plays the same moves, but goes on each time from the state as a restart would read it."""
        trial, pending = self._trial, iter(script or ())
        set_hang_alarm()
        check_profiles(self._plugin)
        self._engine = _set_up(self._plugin, self._options, trial)
        twin = _set_up(self._plugin, self._options, trial)
        while True:
            set_hang_alarm()
            twin.state = self._check_state(twin.state)
            if not (legal := self._check_position()):
                return
            if len(trial.moves) >= MAX_ACTIONS:
                raise Fault("never ends", f"there is no result after {MAX_ACTIONS:,} actions")
            if script is None:
                move = self._choose(legal)
            elif (scripted := next((each for each in pending if each[1] in legal.get(each[0], ())), None)) is not None:
                move = scripted
            else:
                return
            trial.moves.append(move)
            for engine in self._engine, twin:
                engine.apply(*move)
                engine.take_announcements()

    def _check_state(self, twin: Any) -> Any:
        """Gives the state as it comes back from storage."""
        try:
            stored = self._plugin.copy(self._engine.state)
        except PluginError as error:
            raise Fault("does not survive storing", str(error)) from None
        check_finite(self._engine.state, "the state")
        self._packed = _pack(self._engine.state)
        packed_twin = _pack(twin)
        field = None if packed_twin == self._packed else _difference(packed_twin, self._packed)
        if field is not None:
            again = _set_up(self._plugin, self._options, self._trial)
            for move in self._trial.moves:
                again.apply(*move)
            if _pack(again.state) != self._packed:
                raise Fault(
                    "not deterministic", f"the same seed and actions gave two values of {field}. Is it the clock?"
                )
            raise Fault(
                "does not survive storing", f"a stored copy differs in {field}. Do two fields share one object?"
            )
        return stored

    def _asking(self, method: Callable[..., T], *arguments: object) -> T:
        answer = method(self._engine.state, *arguments)
        self._check_unchanged(method.__name__)
        return answer

    def _check_unchanged(self, method: str) -> None:
        if _pack(self._engine.state) != self._packed:
            raise Fault("changes the state", f"{method} must only read it")

    def _check_position(self) -> dict[int, Sequence[Any]]:
        """The legal actions of each seat that may act. None are left at the end."""
        engine, game, seats = self._engine, self._engine.game, range(self._trial.players)
        if self._asking(game.result) is None:
            for method in game.to_act, game.turn_number, game.places:
                self._asking(method)
        engine.review(now=0)
        engine.check_limits()
        if engine.result is not None:
            check_ending(engine, self._options)
        legal = {seat: engine.legal_actions(seat) for seat in engine.acting}
        self._check_unchanged("legal_actions")
        for seat, actions in legal.items():
            if not actions:
                raise Fault("no legal action", f"seat {seat} is to act, and legal_actions gave nothing")
            self._validate(seat, self._random.sample(actions, min(len(actions), MAX_VALIDATED)), "legal_actions")
        views = {viewer: self._view(viewer) for viewer in (*seats, None)}
        self._check_unchanged("view")
        for seat in seats:
            self._check_secrets(seat, views, legal.get(seat))
        self._trial.digests.append(digest(engine))
        return legal

    def _validate(self, seat: int, actions: Sequence[Any], source: str) -> None:
        for action in actions:
            try:
                self._engine.check(seat, self._plugin.actions.decode(msgspec.msgpack.encode(action)))
            except (Rejected, msgspec.ValidationError) as refusal:
                raise Fault(
                    "legal action refused", f"{source} gave {action!r} for seat {seat}, which is refused: {refusal}"
                ) from None
        self._check_unchanged("validate")

    def _view(self, viewer: int | None) -> bytes:
        check_finite(view := self._engine.game.view(self._engine.state, viewer), "a view")
        self._views.changes(viewer, view)
        return msgspec.json.encode(view)

    def _check_secrets(self, seat: int, views: dict[int | None, bytes], legal: Sequence[Any] | None) -> None:
        game = self._engine.game
        if not self._plugin.overrides("resample"):
            return
        if (other := self._asking(game.resample, seat, self._random)) is None:
            raise Fault("broken contract", "resample gave None, not a state")
        for viewer in seat, None:
            before, after = (
                msgspec.json.decode(views[viewer]),
                msgspec.json.decode(msgspec.json.encode(game.view(other, viewer))),
            )
            if keys := [key for key in before | after if before.get(key) != after.get(key)]:
                whose = "the spectators'" if viewer is None else "its"
                raise Fault(
                    "leak", f"when what seat {seat} cannot see is dealt anew, {keys[0]!r} changes in {whose} view"
                )
        if legal is not None and _pack(game.legal_actions(other, seat)) != _pack(legal):
            raise Fault("leak", f"when what seat {seat} cannot see is dealt anew, its legal actions change")

    def _copy_engine(self, seed: int) -> TurnEngine:
        copy = TurnEngine.untimed(self._plugin, Policy(), self._context(seed))
        copy.load(self._engine.dump(), list(self._engine.places))
        return copy

    def _try_exits(self, seat: int, seed: int) -> None:
        """Leaving, and the actions that need no turn. Each is tried on a copy, since most would end the game."""
        game = self._engine.game
        for kind in game.anytime:
            copy = self._copy_engine(seed)
            try:
                action = msgspec.convert(invent(msgspec.json.schema(kind), self._random), kind)
                copy.check(seat, action)
            except (Rejected, msgspec.ValidationError):
                continue
            copy.apply(seat, action)
            _check_aftermath(copy, f"{action!r} from seat {seat}")
        if self._plugin.overrides("on_leave"):
            copy = self._copy_engine(seed)
            copy.remove_seat(seat)
            # With too few players left and no result, the room is cancelled, and asks the rules no more.
            if self._trial.players > game.min_players or copy.is_decided():
                _check_aftermath(copy, f"seat {seat} leaves")

    def _choose(self, legal: dict[int, Sequence[Any]]) -> tuple[int, Any]:
        """Mostly at random; in every other game the game's bot helps, to reach what random play would not."""
        game, random = self._engine.game, self._random
        seat, roll = random.choice(list(legal)), random.random()
        if roll < 0.05:
            seed = random.getrandbits(32)
            action, source = self._asking(game.on_timeout, seat, self._context(seed)), "on_timeout"
            if action != game.on_timeout(self._engine.state, seat, self._context(seed)):
                raise Fault("not deterministic", "on_timeout gave two actions for one state and one ctx.random")
            self._validate(seat, [action], source)
            self._copy_engine(seed).time_out(seat, now=0)
            self._try_exits(random.randrange(self._trial.players), seed)
        elif roll < 0.6 and (self._trial.seed % 2 or len(self._trial.moves) > 200):
            action, source = self._engine.bot_action(seat, random), "bot"
        else:
            return seat, random.choice(legal[seat])
        self._validate(seat, [action], source)
        return seat, action


def _check_aftermath(engine: TurnEngine, cause: str) -> None:
    try:
        engine.review(now=0)
    except NobodyToAct as error:
        raise Fault("no legal action", f"after {cause} {error}") from None
    engine.game.view(engine.state, None)

"""One trial of a turn game."""

import hashlib
import random as global_random
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

import msgspec

from gameserver.game.context import Context, take_lines
from gameserver.game.plugin import Plugin, PluginError
from gameserver.game.refusals import Rejected
from gameserver.game.turns import TurnGame
from gameserver.rooms.views import Views
from gameserver.tools.check.faults import (
    Fault,
    Moves,
    Trial,
    check_ending,
    check_finite,
    check_profiles,
    check_result,
    wind_watchdog,
)
from gameserver.tools.values import invent

MOST_ACTIONS = 10_000
MOST_VALIDATED = 50  # of the legal actions at one time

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


def digest(game: TurnGame[Any, Any], state: Any) -> bytes:
    """The order of the legal actions counts, because a timeout draws from them."""
    choices = [game.legal_actions(state, seat) for seat in game.to_act(state)] if game.result(state) is None else []
    return hashlib.blake2b(_pack((state, choices)), digest_size=8).digest()


def digests(plugin: Plugin, options: bytes, trial: Trial) -> Iterator[bytes]:
    """Play a trial's moves again, with no checks."""
    game, ctx = plugin.game, Context(trial.names, plugin.options(options), trial.seed)
    assert isinstance(game, TurnGame)
    state = game.setup(ctx)
    for seat, action in trial.moves:
        yield digest(game, state)
        game.apply(state, seat, action, ctx)
    yield digest(game, state)


class TurnTrial:
    def __init__(self, plugin: Plugin, options: bytes, seed: int, players: int) -> None:
        assert isinstance(plugin.game, TurnGame)
        self._plugin, self._game, self._options = plugin, plugin.game, options
        self._trial, self._random, self._views = Trial(seed, players), Random(f"moves {seed}"), Views()
        self._state: Any = None
        self._packed = b""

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

    def _context(self, seed: int | None = None) -> Context:
        return Context(
            self._trial.names, self._plugin.options(self._options), self._trial.seed if seed is None else seed
        )

    def _play(self, script: Moves | None) -> None:
        game, trial, pending = self._game, self._trial, iter(script or ())
        ctx, twin_ctx = self._context(), self._context()
        wind_watchdog()
        check_profiles(self._plugin)
        self._state, twin = game.setup(ctx), game.setup(twin_ctx)
        while True:
            wind_watchdog()
            stored = self._check_state(twin)
            if not (legal := self._check_position()):
                return
            if len(trial.moves) >= MOST_ACTIONS:
                raise Fault("never ends", f"there is no result after {MOST_ACTIONS:,} actions")
            move = (
                self._choose(legal)
                if script is None
                else next((m for m in pending if m[1] in legal.get(m[0], ())), None)
            )
            if move is None:
                return
            trial.moves.append(move)
            twin = stored  # it goes on from what a restart would read
            for state, context in (self._state, ctx), (twin, twin_ctx):
                game.apply(state, *move, context)
                take_lines(context)

    def _check_state(self, twin: Any) -> Any:
        """Gives the state as it comes back from storage."""
        try:
            stored = self._plugin.copy(self._state)
        except PluginError as error:
            raise Fault("does not survive storing", str(error)) from None
        check_finite(self._state, "the state")
        self._packed = _pack(self._state)
        if (packed := _pack(twin)) != self._packed and (field := _difference(packed, self._packed)):
            again = self._game.setup(ctx := self._context())
            for move in self._trial.moves:
                self._game.apply(again, *move, ctx)
            if _pack(again) != self._packed:
                raise Fault(
                    "not deterministic", f"the same seed and actions gave two values of {field}. Is it the clock?"
                )
            raise Fault(
                "does not survive storing", f"a stored copy differs in {field}. Do two fields share one object?"
            )
        return stored

    def _asking(self, method: Callable[..., T], *arguments: object) -> T:
        answer = method(self._state, *arguments)
        self._check_unchanged(method.__name__)
        return answer

    def _check_unchanged(self, method: str) -> None:
        if _pack(self._state) != self._packed:
            raise Fault("changes the state", f"{method} must only read it")

    def _check_position(self) -> dict[int, Sequence[Any]]:
        """The legal actions of each seat that may act. None are left at the end."""
        game, seats = self._game, range(self._trial.players)
        result, legal = self._asking(game.result), {}
        if result is None:
            acting = list(self._asking(game.to_act))
            if not acting or not all(seat in seats for seat in acting):
                raise Fault("no legal action", f"there is no result, and to_act gave {acting}")
            legal = {seat: self._asking(game.legal_actions, seat) for seat in acting}
            self._asking(game.turn_number)
            msgspec.convert(self._asking(game.places), list[int | None] | None)
        else:
            check_result(result, len(seats))
            check_ending(self._plugin, self._state, result, self._options)
        for seat, actions in legal.items():
            if not actions:
                raise Fault("no legal action", f"seat {seat} is to act, and legal_actions gave nothing")
            self._validate(seat, self._random.sample(actions, min(len(actions), MOST_VALIDATED)), "legal_actions")
        views = {viewer: self._view(viewer) for viewer in (*seats, None)}
        self._check_unchanged("view")
        for seat in seats:
            self._check_secrets(seat, views, legal.get(seat))
        self._trial.digests.append(digest(game, self._state))
        return legal

    def _validate(self, seat: int, actions: Sequence[Any], source: str) -> None:
        for action in actions:
            try:
                self._game.validate(self._state, seat, self._plugin.actions.decode(msgspec.msgpack.encode(action)))
            except (Rejected, msgspec.ValidationError) as refusal:
                raise Fault(
                    "legal action refused", f"{source} gave {action!r} for seat {seat}, which is refused: {refusal}"
                ) from None
        self._check_unchanged("validate")

    def _view(self, viewer: int | None) -> bytes:
        check_finite(view := self._game.view(self._state, viewer), "a view")
        self._views.changes(viewer, view)
        return msgspec.json.encode(view)

    def _check_secrets(self, seat: int, views: dict[int | None, bytes], legal: Sequence[Any] | None) -> None:
        game = self._game
        if type(game).resample is TurnGame.resample:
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

    def _try_exits(self, seat: int, ctx: Context) -> None:
        """Leaving, and the actions that need no turn, each on a copy: most would end the game at once."""
        game = self._game
        for kind in game.anytime:
            state = self._plugin.copy(self._state)
            try:
                game.validate(
                    state, seat, action := msgspec.convert(invent(msgspec.json.schema(kind), self._random), kind)
                )
            except (Rejected, msgspec.ValidationError):
                continue
            game.apply(state, seat, action, ctx)
            self._check_aftermath(state, f"{action!r} from seat {seat}", set())
        if type(game).on_leave is not TurnGame.on_leave:
            game.on_leave(state := self._plugin.copy(self._state), seat, ctx)
            goes_on = self._trial.players > game.min_players  # else the room is cancelled unless there is a result
            if goes_on or game.result(state) is not None:
                self._check_aftermath(state, f"seat {seat} leaves", {seat})

    def _check_aftermath(self, state: Any, cause: str, gone: set[int]) -> None:
        game, players = self._game, self._trial.players
        if (result := game.result(state)) is not None:
            check_result(result, players)
        elif not (acting := list(game.to_act(state))) or not set(acting) <= set(range(players)) - gone:
            raise Fault("no legal action", f"after {cause} there is no result, and to_act gave {acting}")
        game.view(state, None)

    def _choose(self, legal: dict[int, Sequence[Any]]) -> tuple[int, Any]:
        """Mostly at random; in every other game the game's bot helps, to reach what random play would not."""
        game, random = self._game, self._random
        seat, roll = random.choice(list(legal)), random.random()
        if roll < 0.05:
            seed = random.getrandbits(32)
            action, source = self._asking(game.on_timeout, seat, self._context(seed)), "on_timeout"
            if action != game.on_timeout(self._state, seat, self._context(seed)):
                raise Fault("not deterministic", "on_timeout gave two actions for one state and one ctx.random")
            self._try_exits(random.randrange(self._trial.players), self._context(seed))
        elif roll < 0.6 and (self._trial.seed % 2 or len(self._trial.moves) > 200):
            action, source = game.bot(self._plugin.copy(self._state), seat, random), "bot"
        else:
            return seat, random.choice(legal[seat])
        self._validate(seat, [action], source)
        return seat, action

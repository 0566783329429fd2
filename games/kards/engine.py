"""`BattleEngine`: the rules as a library. Every operation gives a dict, and one that fails changes nothing."""

import secrets
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from games.kards import actions, operations
from games.kards.battle import Battle, Event
from games.kards.battlefield import Battlefield
from games.kards.display import board
from games.kards.effects import bury
from games.kards.terms import HQ_ID, LineType
from games.kards.units import Piece, Unit
from games.kards.view import show_piece
from gameserver import Context, Rejected

MOST_EVENTS = 1000

Result = dict[str, Any]


class BattleEngine:
    def __init__(
        self,
        player1_name: str,
        player2_name: str,
        debug_mode: bool = False,
        *,
        battle: Battle | None = None,
        ctx: Context | None = None,
    ) -> None:
        """It starts on an empty battlefield, unless it is given a `battle` that `Kards.setup` dealt with `ctx`."""
        names = [player1_name, player2_name]
        if not all(isinstance(name, str) and name.strip() for name in names) or player1_name == player2_name:
            raise ValueError("The players need two different names that are not empty")
        self.player_names = names
        self.debug_mode = debug_mode
        self.events: deque[Event] = deque(maxlen=MOST_EVENTS)
        self._listeners: list[Callable[[Event], object]] = []
        self._ctx = ctx or Context(names, seed=secrets.randbits(128))
        self._battle = battle or self._empty_battle()

    @property
    def battlefield(self) -> Battlefield:
        return self._battle.field

    @property
    def active_player(self) -> int:
        return self._battle.active

    @property
    def current_turn(self) -> int:
        return self._battle.turn

    @property
    def turn_phase(self) -> int:
        return self._battle.phase

    def subscribe(self, listener: Callable[[Event], object]) -> None:
        """Have it called with each event, once the operation that caused it is complete."""
        if not callable(listener):
            raise TypeError("a listener must be callable")
        self._listeners.append(listener)

    def apply_action(self, player_id: int, action: actions.AnyAction) -> Result:
        """Any action of a whole match, such as playing a card from the hand."""

        def apply() -> None:
            actions.check(self._battle, _player(player_id), action)
            actions.apply(self._battle, player_id, action, self._ctx)

        return self._run(str(action.__struct_config__.tag), apply)

    # Units

    def deploy_unit_to_support(self, unit: Unit, player_id: int, position: int | None = None) -> Result:
        """Free of charge, and in anybody's turn."""

        def deploy() -> Result:
            operations.check_open(self._battle)
            if not isinstance(unit, Unit) or unit.stats.current_defense <= 0:
                raise Rejected("bad_argument", "Only a Unit that is not destroyed can be deployed")
            if self.battlefield.find(unit.key):
                raise Rejected("bad_argument", f"{unit.name} is on the battlefield already")
            operations.check_gap(_index(position), len(self.battlefield.support[_player(player_id)]))
            return {"position": self._battle.place(unit, player_id, position)}

        unit_id = unit.id if isinstance(unit, Unit) else None
        return self._run("deploy_to_support", deploy, unit_id=unit_id, player=player_id, position=position)

    def move_unit(self, unit_id: UUID, target_position: tuple[LineType, int | None], player_id: int) -> Result:
        def move() -> Result:
            if not isinstance(target_position, tuple | list) or len(target_position) != 2:
                raise Rejected("bad_argument", "The target position must be (LineType, index)")
            unit, (line, index) = self._unit(unit_id), target_position
            if line != LineType.FRONT:
                raise Rejected("bad_move", "A unit moves only from its support line to the front line")
            operations.check_move(self._battle, _player(player_id), unit, _index(index))
            start, end = self.battlefield.position_of(unit), len(self.battlefield.front) if index is None else index
            operations.move(self._battle, unit, index, self._ctx)
            return {"from": start, "to": (LineType.FRONT, end)}

        return self._run("move", move, unit_id=unit_id, **{"from": None, "to": target_position})

    def attack_target(self, attacker_id: UUID, target_id: UUID | str, player_id: int) -> Result:
        def attack() -> Result:
            attacker, enemy = self._unit(attacker_id), 1 - _player(player_id)
            at_hq = isinstance(target_id, str) and target_id.upper() == HQ_ID
            target = self.battlefield.hq(enemy) if at_hq else self._unit(target_id)
            operations.check_attack(self._battle, player_id, attacker, target)
            return operations.attack(self._battle, attacker, target, self._ctx)._asdict()

        return self._run(
            "attack", attack, attacker_id=attacker_id, target_id=target_id, **operations.Combat()._asdict()
        )

    def pin_unit(self, unit_id: UUID) -> Result:
        return self._affect("pin", Battle.pin, unit_id)

    def suppress_unit(self, unit_id: UUID) -> Result:
        return self._affect("suppress", Battle.suppress, unit_id)

    def retreat_unit(self, unit_id: UUID) -> Result:
        return self._affect("retreat", Battle.retreat, unit_id)

    # Turns and kredits

    def end_turn(self) -> Result:
        def where() -> Result:
            return {
                "new_active_player": self.active_player,
                "new_turn": self.current_turn,
                "new_phase": self.turn_phase,
            }

        def end() -> Result:
            operations.check_turn(self._battle, self.active_player)
            operations.end_turn(self._battle, self._ctx)
            return where()

        return self._run("end_turn", end, previous_player=self.active_player, **where())

    def get_kredits(self, player_id: int) -> int:
        return self._battle.sides[_known(player_id)].spendable

    def get_kredits_slot(self, player_id: int) -> int:
        return self._battle.sides[_known(player_id)].slots

    def spend_kredits(self, player_id: int, amount: int) -> bool:
        def spend() -> None:
            operations.check_open(self._battle)
            operations.check_kredits(self._battle, _player(player_id), _whole(amount, "amount", 0))
            self._battle.sides[player_id].kredits -= amount

        return bool(self._run("spend", spend)["success"])

    def get_game_state(self) -> Result:
        battle, field = self._battle, self.battlefield

        def both(read: Callable[[int], int]) -> dict[str, int]:
            return {"player1": read(0), "player2": read(1), "active_player": read(battle.active)}

        rows: dict[str, Sequence[Piece]]
        rows = {"player1_support": field.support[0], "front": field.front, "player2_support": field.support[1]}
        counts = {"player1_total": field.units(0), "player2_total": field.units(1), "front_line": field.front}
        return {
            "turn": battle.turn,
            "turn_phase": battle.phase,
            "active_player": battle.active,
            "kredits": both(self.get_kredits),
            "kredits_slots": both(self.get_kredits_slot),
            "battlefield": board(field),
            "lines": {name: [show_piece(piece) for piece in row] for name, row in rows.items()},
            "player1_hq": field.hq(0).defense,
            "player2_hq": field.hq(1).defense,
            "front_line_controller": field.front_line_controller,
            "units_count": {name: len(units) for name, units in counts.items()},
            "game_over": battle.over,
            "winner": None if battle.winner is None else self.player_names[battle.winner],
            "debug_mode": self.debug_mode,
        }

    # Debugging, which heeds no rule

    def debug_set_unit_stats(
        self, unit_id: UUID, attack: int | None = None, defense: int | None = None, current_defense: int | None = None
    ) -> Result:
        """`defense` alone also repairs the unit. A `current_defense` of 0 destroys it."""

        def change() -> None:
            stats = self._unit(unit_id).stats
            stats.attack, stats.defense, stats.current_defense = (
                _whole(attack, "attack", 0, stats.attack),
                _whole(defense, "defense", 1, stats.defense),
                _whole(current_defense, "current_defense", 0, defense or stats.current_defense),
            )
            bury(self._battle, self._ctx)

        return self._debug("debug_set_unit_stats", change, unit_id=unit_id)

    def debug_set_kredits(self, player_id: int, kredits: int | None = None, slot: int | None = None) -> Result:
        def change() -> Result:
            side = self._battle.sides[_player(player_id)]
            side.kredits, side.slots = _whole(kredits, "kredits", 0, side.kredits), _whole(slot, "slot", 0, side.slots)
            return {"kredits": side.kredits, "slot": side.slots}

        return self._debug("debug_set_kredits", change, player=player_id)

    def debug_set_hq_defense(self, player_id: int, defense: int) -> Result:
        def change() -> None:
            self.battlefield.hq(_player(player_id)).defense = _whole(defense, "defense", None)
            self._battle.sides[player_id].beaten = defense <= 0

        return self._debug("debug_set_hq_defense", change, player=player_id, defense=defense)

    def debug_reset(self) -> Result:
        def reset() -> None:
            self._battle = self._empty_battle()

        return self._debug("reset", reset)

    def debug_switch_player(self) -> Result:
        """Make the other player active, without ending the turn."""

        def switch() -> None:
            self._battle.active = 1 - self._battle.active

        return self._debug("switch", switch)

    def _empty_battle(self) -> Battle:
        battle = Battle.between(*self.player_names)
        operations.start_turn(battle, self._ctx)
        battle.events.clear()
        return battle

    def _debug(self, action: str, change: Callable[[], Result | None], **echo: object) -> Result:
        if not self.debug_mode:
            return {"success": False, "action": action, **echo, "reason": "That needs debug mode"}
        return self._run(action, change, **echo)

    def _affect(self, action: str, effect: Callable[[Battle, Unit], None], unit_id: UUID) -> Result:
        def affect() -> None:
            operations.check_open(self._battle)
            effect(self._battle, self._unit(unit_id))

        return self._run(action, affect, unit_id=unit_id)

    def _run(self, action: str, operation: Callable[[], Result | None], **echo: object) -> Result:
        battle, was_over = self._battle, self._battle.over
        try:
            result = {"success": True, "action": action, **echo, **(operation() or {})}
        except Rejected as refusal:
            return {"success": False, "action": action, **echo, "reason": refusal.text}
        events, battle.events = battle.events, []
        if battle.over and not was_over:
            events.append(Event("tied", 0) if battle.winner is None else Event("won", battle.winner))
        self.events += events
        for event in events:
            for listener in self._listeners:
                listener(event)
        return result

    def _unit(self, unit_id: object) -> Unit:
        return operations.unit_by_key(self._battle, str(unit_id).lower() if isinstance(unit_id, UUID | str) else "")


def _player(player_id: int) -> int:
    if type(player_id) is not int or player_id not in (0, 1):
        raise Rejected("bad_argument", "The player id must be 0 or 1")
    return player_id


def _known(player_id: int) -> int:
    try:
        return _player(player_id)
    except Rejected as refusal:
        raise ValueError(refusal.text) from None


def _index(position: int | None) -> int | None:
    return None if position is None else _whole(position, "The position", None)


def _whole(value: int | None, name: str, least: int | None, default: int | None = None) -> int:
    value = default if value is None else value
    if type(value) is not int or (least is not None and value < least):
        raise Rejected(
            "bad_argument", f"{name} must be a whole number" + ("" if least is None else f" from {least} up")
        )
    return value

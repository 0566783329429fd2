"""`CommandParser`: typed commands for an engine."""

import re
from collections.abc import Callable
from functools import cached_property, wraps
from typing import TypeVar
from uuid import uuid4

from games.kards.battlefield import Position
from games.kards.card_text import text_of
from games.kards.cards import Card
from games.kards.combat_rules import UnitCombatRules
from games.kards.display import board, card_line, event_line, piece_line
from games.kards.engine import BattleEngine, Result
from games.kards.library import Library
from games.kards.terms import HQ_ID, LineType
from games.kards.units import Piece, Unit
from gameserver import Rejected

MOST_CHARACTERS = 500

P = TypeVar("P", bound="CommandParser")


def command(*counts: int) -> Callable[[Callable[[P, list[str]], Result]], Callable[[P, list[str]], Result]]:
    """Makes a method a command that takes so many words, in any case, and gives a result in place of raising."""

    def decorate(method: Callable[[P, list[str]], Result]) -> Callable[[P, list[str]], Result]:
        usage = str(method.__doc__).split(" | ")[0]

        @wraps(method)
        def run(parser: P, arguments: list[str]) -> Result:
            result: Result = {"success": True, "action": usage.split()[0], "message": ""}
            try:
                if not isinstance(arguments, list | tuple) or (counts and len(arguments) not in counts):
                    raise Rejected("usage", f"Usage: {usage}")
                result |= method(parser, [str(word).lower() for word in arguments])
            except Rejected as refusal:
                result |= {"success": False, "reason": refusal.text}
            return result if result["success"] else result | {"message": result["reason"]}

        return run

    return decorate


class CommandParser:
    """`execute` gives `success`, `action`, `message` and, on failure, `reason`. A command's docstring is its help."""

    def __init__(self, engine: BattleEngine) -> None:
        self.engine = engine
        self.commands: dict[str, Callable[[list[str]], Result]] = {
            "show": self.cmd_show,
            "list": self.cmd_list,
            "info": self.cmd_info,
            "deploy": self.cmd_deploy,
            "move": self.cmd_move,
            "attack": self.cmd_attack,
            "endturn": self.cmd_endturn,
            "reset": self.cmd_reset,
            "switch": self.cmd_switch,
            "kredits": self.cmd_kredits,
            "setk": self.cmd_set_kredits,
            "sets": self.cmd_set_slot,
        }
        self._news: list[str] = []
        engine.subscribe(lambda event: self._news.append(event_line(event, engine.player_names)))

    def execute(self, line: str) -> Result:
        if not isinstance(line, str) or len(line) > MOST_CHARACTERS:
            return _failure("", f"A command is text of at most {MOST_CHARACTERS} characters")
        name, *arguments = line.lower().split() or [""]
        if name == "help":
            return {"success": True, "action": name, "message": self._help()}
        if name not in self.commands:
            return _failure(name, f"Unknown command {name!r}. Type help")
        self._news.clear()
        result = self.commands[name](arguments)
        return result | {"message": "\n".join(filter(None, [*self._news, result["message"]]))}

    @staticmethod
    def parse_position(text: str) -> Position:
        """`F0` is `(LineType.FRONT, 0)` and `s1` is `(LineType.SUPPORT, 1)`. Raises `ValueError`."""
        if (found := re.fullmatch(r"([fs])(\d{1,3})", text.strip().lower())) is None:
            raise ValueError(f"{text!r} is not a position such as F0 or S1")
        return LineType.FRONT if found[1] == "f" else LineType.SUPPORT, int(found[2])

    @command(0)
    def cmd_show(self, arguments: list[str]) -> Result:
        """show | The battlefield"""
        engine, state = self.engine, self.engine.get_game_state()
        head = f"Turn {engine.current_turn}: {engine.player_names[engine.active_player]} to act"
        if state["game_over"]:
            head = f"{state['winner']} has won" if state["winner"] else "The game is a draw"
        return {"message": f"{head}. {self.cmd_kredits([])['message']}\n{board(engine.battlefield)}"}

    @command(0, 1)
    def cmd_list(self, arguments: list[str]) -> Result:
        """list [WORD] | The units that can be deployed, or those that match a word"""
        lines = (f"{n:>3} {card.id} ({card.nation}): {card_line(card)}" for n, card in enumerate(self._units))
        return {"message": "\n".join(line for line in lines if all(word in line.lower() for word in arguments))}

    @command(1, 2)
    def cmd_info(self, arguments: list[str]) -> Result:
        """info POSITION [enemy] | A unit in detail, with what it can attack"""
        if arguments[1:] not in ([], ["enemy"]):
            raise Rejected("usage", "Usage: info POSITION [enemy]")
        piece = self._piece(arguments[0], enemy=len(arguments) == 2)
        lines = [f"{piece.owner}'s {piece_line(piece)}"]
        if isinstance(piece, Unit):
            targets = UnitCombatRules.get_valid_targets(piece, self.engine.battlefield)
            lines += [
                f"Id {piece.id}, full defense {piece.stats.defense}, operation cost {piece.stats.operation_cost}",
                "" if piece.suppressed else text_of(piece.card),
                f"Can move: {piece.can_move()}. Can attack: {piece.can_attack()}",
                f"In reach: {', '.join(target.name for target in targets) or 'nothing'}",
            ]
        return {"message": "\n".join(filter(None, lines))}

    @command(1, 2)
    def cmd_deploy(self, arguments: list[str]) -> Result:
        """deploy UNIT [POSITION] | Put a unit of the list, by number or id, in your support line, free of charge"""
        card = next((card for n, card in enumerate(self._units) if arguments[0] in (card.id, str(n))), None)
        if card is None:
            raise Rejected("unknown", f"There is no unit {arguments[0]!r}. Type list")
        position = self._gap(arguments[1]) if arguments[1:] else None
        return self.engine.deploy_unit_to_support(Unit.of(card, str(uuid4())), self.engine.active_player, position)

    @command(1, 2)
    def cmd_move(self, arguments: list[str]) -> Result:
        """move FROM [TO] | Advance a unit, as in: move S1 F0"""
        place = self._position(arguments[1]) if arguments[1:] else (LineType.FRONT, None)
        return self.engine.move_unit(self._unit(arguments[0]).id, place, self.engine.active_player)

    @command(2)
    def cmd_attack(self, arguments: list[str]) -> Result:
        """attack FROM TO | As in: attack F0 S1, or attack F0 HQ. As a target, S is the enemy's line"""
        attacker, target = self._unit(arguments[0]), self._piece(arguments[1], enemy=True)
        return self.engine.attack_target(attacker.id, target.id, self.engine.active_player)

    @command(0)
    def cmd_endturn(self, arguments: list[str]) -> Result:
        """endturn | End the turn"""
        return self.engine.end_turn()

    @command(0)
    def cmd_reset(self, arguments: list[str]) -> Result:
        """reset | Start again (debug mode)"""
        return self.engine.debug_reset()

    @command(0)
    def cmd_switch(self, arguments: list[str]) -> Result:
        """switch | Make the other player active, without ending the turn (debug mode)"""
        return self.engine.debug_switch_player()

    @command(0)
    def cmd_kredits(self, arguments: list[str]) -> Result:
        """kredits | Both players' kredits and slots"""
        amounts = (
            f"{name} {self._kredits(player)}/{self.engine.get_kredits_slot(player)}"
            for player, name in enumerate(self.engine.player_names)
        )
        return {"message": f"Kredits: {', '.join(amounts)}"}

    @command(1, 2)
    def cmd_set_kredits(self, arguments: list[str]) -> Result:
        """setk [PLAYER] AMOUNT | Set the kredits of player 0 or 1, by default the active one (debug mode)"""
        player, amount = [self.engine.active_player, *map(self._number, arguments)][-2:]
        return self.engine.debug_set_kredits(player, kredits=amount)

    @command(1, 2)
    def cmd_set_slot(self, arguments: list[str]) -> Result:
        """sets [PLAYER] AMOUNT | The same for kredit slots (debug mode)"""
        player, amount = [self.engine.active_player, *map(self._number, arguments)][-2:]
        return self.engine.debug_set_kredits(player, slot=amount)

    @cached_property
    def _units(self) -> list[Card]:
        return [card for card in Library.from_environment().cards.values() if card.is_unit]

    def _kredits(self, player: int) -> int:
        return self.engine.get_kredits(player)

    def _help(self) -> str:
        rows = [str(command.__doc__).split(" | ") for command in self.commands.values()]
        return "\n".join(f"{usage:<30}{purpose}" for usage, purpose in rows)

    @staticmethod
    def _number(text: str) -> int:
        if not re.fullmatch(r"\d{1,6}", text):
            raise Rejected("usage", f"{text!r} is not a whole number from 0 to 999999")
        return int(text)

    def _position(self, text: str) -> Position:
        try:
            return self.parse_position(text)
        except ValueError as error:
            raise Rejected("usage", str(error)) from None

    def _gap(self, text: str) -> int:
        return self._number(text.removeprefix("s"))

    def _piece(self, text: str, *, enemy: bool) -> Piece:
        field, player = self.engine.battlefield, self.engine.active_player ^ enemy
        if text.upper() == HQ_ID:
            return field.hq(player)
        line, index = self._position(text)
        if index >= len(row := field.front if line is LineType.FRONT else field.support[player]):
            raise Rejected("empty", f"There is nothing at {text.upper()}")
        return row[index]

    def _unit(self, text: str) -> Unit:
        if not isinstance(piece := self._piece(text, enemy=False), Unit):
            raise Rejected("hq", f"{text.upper()} is your HQ, which cannot act")
        return piece


def _failure(action: str, reason: str) -> Result:
    return {"success": False, "action": action, "reason": reason, "message": reason}

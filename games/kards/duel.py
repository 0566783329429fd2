"""The console's commands for a whole match against the bot."""

from random import Random

from games.kards import bot
from games.kards.actions import Disarm, Mulligan, PlayCard, Surrender
from games.kards.commands import CommandParser, command
from games.kards.display import card_line
from games.kards.engine import BattleEngine, Result
from games.kards.game import Kards, Loadout
from gameserver import Context, Rejected

HUMAN, BOT = 0, 1


class Duel(CommandParser):
    def __init__(self, decks: tuple[str | None, str | None], seed: int) -> None:
        names = ["Player", "Bot"]
        ctx = Context(names, seed=seed, loadouts=[Loadout(deck) for deck in decks])
        self._game, self._random = Kards(), Random(seed)
        self._battle = self._game.setup(ctx)
        super().__init__(BattleEngine(names[HUMAN], names[BOT], battle=self._battle, ctx=ctx))
        kept = {name: self.commands[name] for name in ("show", "info", "move", "attack", "endturn", "kredits")}
        cards = {"mulligan": self.cmd_mulligan, "play": self.cmd_play, "disarm": self.cmd_disarm}
        self.commands = cards | kept | {"surrender": self.cmd_surrender}

    def execute(self, line: str) -> Result:
        result, battle = super().execute(line), self._battle
        self._news.clear()
        while (
            result["success"]
            and not battle.over
            and not battle.sides[HUMAN].choosing
            and BOT in self._game.to_act(battle)
        ):
            self.engine.apply_action(BOT, bot.choose(battle, BOT, self._random))
        return result | {"message": "\n".join([result["message"], *self._news])}

    @command()
    def cmd_show(self, arguments: list[str]) -> Result:
        """show | The battlefield and your hand"""
        own, rival = self._battle.sides
        lines = [super().cmd_show(arguments)["message"]]
        lines.append(
            f"The bot ({rival.nation}) holds {len(rival.hand)} cards. Your deck has {len(own.deck)}. Your hand:"
        )
        lines += [f"{slot:>3} {card_line(held.card)}{' ARMED' * held.armed}" for slot, held in enumerate(own.hand)]
        if own.choosing:
            lines.append("Type mulligan with the numbers of the cards to replace, or alone to keep them all.")
        return {"message": "\n".join(lines)}

    @command()
    def cmd_mulligan(self, arguments: list[str]) -> Result:
        """mulligan [CARD ...] | Replace these cards of your opening hand"""
        return self.engine.apply_action(HUMAN, Mulligan(tuple(map(self._number, arguments))))

    @command()
    def cmd_play(self, arguments: list[str]) -> Result:
        """play CARD [at S1] [on [my] F0] | Play a card. A target's S is the enemy's line, unless you say my"""
        words = " ".join(arguments).replace("on my ", "mine ").split()
        extras = dict(zip(words[1::2], words[2::2], strict=False))
        if len(words) != 1 + 2 * len(extras) or extras.keys() - {"at", "on", "mine"}:
            raise Rejected("usage", "Usage: play CARD [at POSITION] [on [my] POSITION]")
        place = extras.get("on") or extras.get("mine")
        if place is not None and "on" not in extras:
            target: str | None = self._unit(place).key
        else:
            target = place and self._piece(place, enemy=True).key
        position = self._gap(extras["at"]) if "at" in extras else None
        return self.engine.apply_action(HUMAN, PlayCard(self._number(words[0]), position, target))

    @command(1)
    def cmd_disarm(self, arguments: list[str]) -> Result:
        """disarm CARD | Take back a countermeasure, with its kredits"""
        return self.engine.apply_action(HUMAN, Disarm(self._number(arguments[0])))

    @command(0)
    def cmd_surrender(self, arguments: list[str]) -> Result:
        """surrender | Give up"""
        return self.engine.apply_action(HUMAN, Surrender())

    def _kredits(self, player: int) -> int:
        return self._battle.sides[BOT].kredits if player == BOT else super()._kredits(player)

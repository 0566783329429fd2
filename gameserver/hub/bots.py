"""Makes the moves of a turn game's bots. A bot's move is a command like a player's."""

import logging
from random import Random
from typing import Any, NamedTuple

import msgspec

from gameserver.bots.levels import LEVELS, Question
from gameserver.engine.base import store
from gameserver.game.faults import Interrupted
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Act

log = logging.getLogger(__name__)


class BotSearch(NamedTuple):
    """A position that a search bot is to think about, away from the event loop."""

    question: Question
    code: str
    room: int
    seq: int
    """The number of the room's last command, so that a late answer can be told from a fresh one."""


class Bots:
    def __init__(self, registry: Registry, random: Random) -> None:
        self.searches: list[BotSearch] = []
        """Each is owed a call of `answer`."""
        self._registry = registry
        self._random = random
        self._searching: set[int] = set()  # The ids of rooms.

    def move(self, hosted: HostedRoom, now: float) -> None:
        """The room's bot timer has fired."""
        room = hosted.room
        number = _bot_to_act(hosted)
        level = room.seats[number].level
        if level is None or not LEVELS[level].iterations:
            self._play(hosted, number, None, now)
            return
        record = room.record
        state, names = store(msgspec.msgpack.encode, room.match.engine.state), [seat.name for seat in room.seats]
        seed = self._random.getrandbits(63)
        record.timers["bot"] = now + room.match.turns.game.turn_seconds
        if hosted.id not in self._searching:
            self._searching.add(hosted.id)
            question = Question(hosted.plugin.name, level, state, number, names, record.options, seed)
            self.searches.append(BotSearch(question, hosted.code, hosted.id, record.seq))
        self._registry.review(hosted, now)

    def answer(self, search: BotSearch, action: bytes | None, now: float) -> None:
        """Play what a search found, or with None a random move. If the room has moved on, it is asked again."""
        self._searching.discard(search.room)
        hosted = self._registry.awake.get(search.code)
        if hosted is None or hosted.id != search.room:
            return
        record = hosted.room.record
        if record.phase == "playing" and record.seq == search.seq:
            self._play(hosted, _bot_to_act(hosted), action, now)
        elif "bot" in record.timers:
            record.timers["bot"] = now
            self._registry.review(hosted, now)

    def _play(self, hosted: HostedRoom, number: int, found: bytes | None, now: float) -> None:
        registry = self._registry
        try:
            action = self._choose(hosted, number, found)
            if action is not None:
                registry.run(hosted, Act(number, msgspec.msgpack.encode(action)), now)
                return
        except BaseException as error:
            hosted.fault(error, "a bot's move", now, registry.batch, unavoidable=True)
        registry.review(hosted, now)

    def _choose(self, hosted: HostedRoom, number: int, found: bytes | None) -> Any:
        """A random action stands in if the search or the game's bot fails. None if the timer is to fire again."""
        engine, plugin = hosted.room.match.turns, hosted.plugin
        uses_own_bot = hosted.room.seats[number].level is None and not hosted.bot_hangs
        if found or uses_own_bot:
            try:
                action = plugin.actions.decode(found) if found else engine.bot_action(number, self._random)
                engine.validate(number, action)
                return action
            except BaseException as error:
                log.error(
                    "Room %s: the bot of %s failed, and plays at random", hosted.code, plugin.name, exc_info=error
                )
                if isinstance(error, Interrupted):
                    # The random move waits until the event loop has had a turn.
                    hosted.bot_hangs = True
                    return None
        action = engine.random_action(number, self._random)
        engine.validate(number, action)
        return action


def _bot_to_act(hosted: HostedRoom) -> int:
    room = hosted.room
    return next(number for number in room.match.engine.acting if room.seats[number].holder == "bot")

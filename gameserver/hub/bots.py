"""Makes the moves of a turn game's bots. A bot's move is a command like a player's."""

import logging
from random import Random
from typing import NamedTuple

import msgspec

from gameserver.bots.levels import LEVELS, Question
from gameserver.engine.base import store
from gameserver.engine.turns import TurnEngine
from gameserver.game.faults import Interrupted
from gameserver.game.plugin import PluginError
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.hub.rests import Rests
from gameserver.rooms.commands import Act

_encode = msgspec.msgpack.encode
log = logging.getLogger(__name__)


class BotSearch(NamedTuple):
    """A position that a search bot is to think about, away from the event loop."""

    question: Question
    code: str
    room: int
    seq: int
    """The number of the room's last command, so that a late answer can be told from a fresh one."""


class Bots:
    def __init__(self, registry: Registry, random: Random, rests: Rests) -> None:
        self.searches: list[BotSearch] = []
        """Each is owed a call of `answer`."""
        self._registry = registry
        self._random = random
        self._rests = rests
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
        state, names = store(_encode, room.match.engine.state), [seat.name for seat in room.seats]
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
        registry, room = self._registry, hosted.room
        try:
            action = self._choose(hosted, number, found, now)
            if action is not None:
                done = registry.run(hosted, Act(number, action), now)
                # Unless a fault has been counted, the bot's timer would fire again at once, for ever.
                if done or not hosted.is_open or hosted.room is not room:
                    return
                raise PluginError("validate failed on a bot's move that it had just accepted")
        except BaseException as error:
            hosted.fault(error, "a bot's move", now, registry.batch, unavoidable=True)
        registry.review(hosted, now)

    def _choose(self, hosted: HostedRoom, number: int, found: bytes | None, now: float) -> bytes | None:
        """A random action stands in if the search or the game's bot fails. None if the timer is to fire again."""
        engine, plugin = hosted.room.match.turns, hosted.plugin
        uses_own_bot = hosted.room.seats[number].level is None and not self._rests.is_resting(plugin.name, now)
        if found or uses_own_bot:
            try:
                return _validated(engine, number, found or _encode(engine.bot_action(number, self._random)))
            except BaseException as error:
                log.error(
                    "Room %s: the bot of %s failed, and plays at random", hosted.code, plugin.name, exc_info=error
                )
                if isinstance(error, Interrupted):
                    # The random move waits until the event loop has had a turn.
                    self._rests.begin(plugin.name, now)
                    return None
        return _validated(engine, number, _encode(engine.random_action(number, self._random)))


def _validated(engine: TurnEngine, seat: int, action: bytes) -> bytes:
    """The action is checked as the journal will read it, so one whose fields belie their types fails here."""
    engine.validate(seat, engine.plugin.actions.decode(action))
    return action


def _bot_to_act(hosted: HostedRoom) -> int:
    room = hosted.room
    return next(number for number in room.match.engine.acting if room.seats[number].holder == "bot")

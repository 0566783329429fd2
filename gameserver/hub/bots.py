"""Makes the moves of a turn game's bots. A bot's move is a command like a player's."""

import logging
from random import Random
from typing import NamedTuple

import msgspec

from gameserver.bots.levels import LEVELS, Question
from gameserver.engine.stored_state import encode_state
from gameserver.engine.turns import TurnEngine
from gameserver.game.faults import Interrupted, PluginError
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.hub.rests import Rests
from gameserver.rooms.commands import Act
from gameserver.rooms.room import Room

_encode = msgspec.msgpack.encode
log = logging.getLogger(__name__)


class BotSearch(NamedTuple):
    """A position that a search bot is to think about, away from the event loop."""

    question: Question
    code: str
    room: int
    steps: int
    """How many the room had taken, so that a late answer can be told from a fresh one."""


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
        if self._was_overtaken(hosted, now):
            return
        room = hosted.room
        number = _bot_to_act(hosted)
        level = room.seats[number].level
        if level is None or not LEVELS[level].iterations:
            self._play(hosted, number, None, now)
            return
        record = room.record
        seed = self._random.getrandbits(63)
        record.timers["bot"] = now + room.match.turns.game.turn_seconds
        if hosted.id not in self._searching:
            self._searching.add(hosted.id)
            question = _question(room, number, level, seed, now)
            self.searches.append(BotSearch(question, hosted.code, hosted.id, record.steps))
        self._registry.review(hosted, now)

    def answer(self, search: BotSearch, action: bytes | None, now: float) -> None:
        """Play what a search found, or with None a random move. If the room has moved on, it is asked again."""
        self._searching.discard(search.room)
        hosted = self._registry.awake.get(search.code)
        if hosted is None or hosted.id != search.room:
            return
        self._registry.catch_up(hosted, now)
        record = hosted.room.record
        if not hosted.is_open:
            return
        if record.phase == "playing" and record.steps == search.steps:
            self._play(hosted, _bot_to_act(hosted), action, now)
        elif "bot" in record.timers:
            record.timers["bot"] = now
            self._registry.review(hosted, now)

    def _was_overtaken(self, hosted: HostedRoom, now: float) -> bool:
        """An alarm or a deadline that is due comes first. If a bot is still to move, its timer then fires again."""
        if not hosted.room.match.is_due(now):
            return False
        self._registry.catch_up(hosted, now)
        return True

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


def _question(room: Room, seat: int, level: str, seed: int, now: float) -> Question:
    record, plugin = room.record, room.plugin
    return Question(
        plugin.name,
        level,
        encode_state(plugin, room.match.engine.state),
        seat,
        [each.name for each in record.seats],
        record.options,
        seed,
        now=record.clock.time(now),
        teams=record.teams or [],
        stakes=[None if each.stake is None else each.stake.amount for each in record.seats],
        profiles=[(each.profile or b"") if each.holder != "bot" else None for each in record.seats],
        secret_turns=record.policy.secret_turns,
        open_table=record.policy.open_table,
        vacant=[number for number, each in enumerate(record.seats) if each.holder == "nobody"],
    )


def _validated(engine: TurnEngine, seat: int, action: bytes) -> bytes:
    """The action is checked as the journal will read it, so one whose fields belie their types fails here."""
    engine.validate(seat, engine.plugin.actions.decode(action))
    return action


def _bot_to_act(hosted: HostedRoom) -> int:
    """In a phase that ends by the clock a seat may stay in `to_act` after its move, so there the bots take turns."""
    room, match = hosted.room, hosted.room.match
    bots = [number for number in match.engine.acting if match.is_played_by_bot(room.seats[number])]
    if match.turns.timetable is None:
        return bots[0]
    return min((number for number in bots if number > match.last_bot), default=min(bots))

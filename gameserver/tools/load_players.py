"""The players of `gameserver load`: bare WebSockets, far lighter than `Client`, that make random legal moves."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from gameserver.game.refusals import Rejected
from gameserver.netcode.session import CONFIRM_SECONDS
from gameserver.tools.load_socket import LoadSocket
from gameserver.tools.values import invent

ANSWER_SECONDS = 30
RETRY_SECONDS = 0.1
# At an open table where nobody has been asked to act for this long, the players are probably out of chips.
STALL_SECONDS = 15
# A realtime player picks from this many inputs, which are made up before the measurement.
INVENTED_INPUTS = 64

# An acknowledgement, the opening of a session, and the two answers to a handshake.
_ANSWERS = b"43", b"0", b"40", b"44"
_SNAPSHOT = re.compile(rb'42\["snapshot",\{"tick":(\d+),"base":\w+,"seq":(\d+)')


class _Update(msgspec.Struct):
    """The core's keys of a `game_update` that the players need."""

    current_turn: str | msgspec.UnsetType | None = msgspec.UNSET
    players: list[dict[str, Any]] = []


_decode_update = msgspec.json.Decoder(tuple[str, _Update]).decode


@dataclass
class Tally:
    moves: int = 0
    matches: int = 0
    received: int = 0  # bytes
    # How many moves took each time. Times are milliseconds rounded to three digits, so that memory stays flat.
    waits: Counter[float] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)

    def note_move(self, seconds: float) -> None:
        self.moves += 1
        self.waits[float(f"{1000 * seconds:.3g}")] += 1

    def wait(self, share: float) -> float:
        """The milliseconds within which that share of the moves was answered."""
        left = share * self.moves
        for milliseconds in sorted(self.waits):
            left -= self.waits[milliseconds]
            if left <= 0:
                return milliseconds
        return 0


@dataclass
class Plan:
    """The settings and the counters that all players share."""

    url: str
    http: aiohttp.ClientSession
    game: dict[str, Any]  # its entry in `/api/games`
    options: dict[str, Any]
    seats: int
    think: float
    tally: Tally = field(default_factory=Tally)
    random: Random = field(default_factory=Random)

    @contextmanager
    def counting_refusals(self) -> Iterator[None]:
        try:
            yield
        except Rejected as refusal:
            self.tally.refusals[refusal.code] += 1


def unless_refused(answer: Any) -> Any:
    if isinstance(answer, dict) and "error" in answer:
        raise Rejected(answer["code"], answer["error"])
    return answer


class Player:
    """One socket. Only one of its events may be waiting for an answer at a time."""

    def __init__(self, plan: Plan, name: str, on_event: Callable[["Player", bytes], None]) -> None:
        self.name = name
        self.may_act = False
        self._plan, self._on_event = plan, on_event
        self._socket = LoadSocket(self._on_packet)
        self._has_left = False
        self._answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._seq = 0
        self._confirmed_period = -1
        # The number and the sending time of an input that no snapshot has shown yet.
        self._timed_input: tuple[int, float] | None = None

    async def connect(self) -> None:
        http, url = self._plan.http, self._plan.url
        async with http.post(f"{url}/api/guests", json={"name": self.name}) as reply:
            self.token = unless_refused(await reply.json())["token"]
        async with asyncio.timeout(ANSWER_SECONDS):
            await self._socket.connect(URL(f"{url}/socket.io/?EIO=4&transport=websocket"))
        self._socket.ended.add_done_callback(lambda ended: self._fail_answer(ended.result()))
        try:
            await self._wait_for_answer()
            answer = await self._ask(b"40" + msgspec.json.encode({"token": self.token}))
            if not answer.startswith(b"40"):
                unless_refused(msgspec.json.decode(answer[2:])["data"])
        except BaseException:
            self._socket.abort(ConnectionError())
            raise

    async def watch(self) -> None:
        """Raises if the socket ends before the player has left."""
        cause = await asyncio.shield(self._socket.ended)
        if not self._has_left:
            raise cause

    async def call(self, *event: object) -> Any:
        answer = await self._ask(b"420" + msgspec.json.encode(event))
        values = msgspec.json.decode(answer.removeprefix(b"430"))
        return unless_refused(values[0]) if values else None

    def send_input(self, fields: dict[str, object]) -> None:
        self._seq += 1
        self._timed_input = self._timed_input or (self._seq, time.monotonic())
        self._socket.send(b"42" + msgspec.json.encode(["input", fields | {"seq": self._seq}]))

    async def leave(self) -> None:
        """The next purge deletes a guest that has logged out."""
        self._has_left = True
        self._socket.send(b'42["leave"]')
        self._socket.say_goodbye()
        async with asyncio.timeout(ANSWER_SECONDS):
            await asyncio.shield(self._socket.ended)
        async with self._plan.http.post(
            f"{self._plan.url}/api/logout", headers={"Authorization": f"Bearer {self.token}"}
        ):
            pass

    async def _ask(self, packet: bytes) -> bytes:
        if self._socket.ended.done():
            raise self._socket.ended.result()
        self._answer = asyncio.get_running_loop().create_future()
        self._socket.send(packet)
        return await self._wait_for_answer()

    async def _wait_for_answer(self) -> bytes:
        timer = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._fail_answer, TimeoutError)
        try:
            return await self._answer
        finally:
            timer.cancel()

    def _fail_answer(self, cause: Exception | type[Exception]) -> None:
        if not self._answer.done():
            self._answer.set_exception(cause)

    def _on_packet(self, packet: bytes) -> None:
        self._plan.tally.received += len(packet)
        if packet == b"2":
            self._socket.send(b"3")
        elif packet.startswith(_ANSWERS):
            if not self._answer.done():
                self._answer.set_result(packet)
        elif snapshot := _SNAPSHOT.match(packet):
            self._on_snapshot(tick=int(snapshot[1]), applied_seq=int(snapshot[2]))
        else:
            self._on_event(self, packet)

    def _on_snapshot(self, tick: int, applied_seq: int) -> None:
        # Confirm once every 0.2 s, like the real client, so that the load is realistic.
        period = tick * self._plan.game["tick_seconds"] // CONFIRM_SECONDS
        if period != self._confirmed_period:
            self._confirmed_period = period
            self._socket.send(b'42["confirm",%d]' % tick)
        if self._timed_input is not None:
            seq, sent_at = self._timed_input
            if applied_seq >= seq:
                self._plan.tally.note_move(time.monotonic() - sent_at)
                self._timed_input = None


class PlayerGroup:
    """The players of one room, who start another match when theirs ends."""

    _tasks: asyncio.TaskGroup

    def __init__(self, plan: Plan) -> None:
        self.players: list[Player] = []
        self._plan = plan
        self._over = False  # The match has ended for at least one of the players.
        self._has_result = False
        self._is_open_table = False
        self._news = asyncio.Event()  # It is set when a player is asked to act, and when the match ends.

    async def gather(self, tasks: asyncio.TaskGroup) -> None:
        self._tasks = tasks
        for seat in range(self._plan.seats):
            player = Player(self._plan, f"load-{seat}", self._on_event)
            await player.connect()
            self.players.append(player)
            tasks.create_task(player.watch())
        await self._begin()

    async def play(self) -> None:
        plan = self._plan
        realtime = plan.game["kind"] == "realtime"
        inputs = await self._invent_inputs() if realtime else []
        period = plan.game["tick_seconds"] if realtime else plan.think
        due = time.monotonic() + period * plan.random.random()
        while True:
            if self._over:
                plan.tally.matches += 1
                await self._begin_again()
            # Ask for the legal moves before the pause. Otherwise a server that stalls would delay this question,
            # which is not timed, and the stall would not show in the figures.
            move = None if realtime else await self._choose()
            await asyncio.sleep(due - time.monotonic())
            due = max(due + period, time.monotonic())
            if realtime:
                for player in self.players if inputs else ():
                    player.send_input(plan.random.choice(inputs))
            elif move is None:
                await asyncio.sleep(RETRY_SECONDS)
            else:
                await self._move(*move)

    async def _invent_inputs(self) -> list[Any]:
        """Keep only inputs that the game accepts. No snapshot shows a refused one, so it could not be timed."""
        plan, accepted = self._plan, []
        for _ in range(INVENTED_INPUTS):
            fields: Any = invent(plan.game["actions"]["input"], plan.random)
            with plan.counting_refusals():
                await self.players[0].call("input", fields | {"seq": 0})
                accepted.append(fields)
        return accepted

    async def _begin(self) -> None:
        leader, *others = self.players
        await leader.call("create_game", {"game": self._plan.game["name"], "options": self._plan.options})
        code = (await leader.call("get_room"))["code"]
        for player in others:
            await player.call("join", code)
        self._over = self._has_result = False
        for player in self.players:
            player.may_act = False
        await leader.call("start_game")

    async def _begin_again(self) -> None:
        if not self._has_result:
            # An open table goes on when it puts one player out, so the others may still be there.
            for player in self.players:
                with suppress(Rejected):
                    await player.call("leave")
        try:
            await self._begin()
        except Rejected as refusal:
            # The guests may have lost what a seat costs. If new ones are refused too, that ends the run.
            self._plan.tally.refusals[refusal.code] += 1
            while self.players:
                await self.players.pop().leave()
            await self.gather(self._tasks)

    async def _choose(self) -> tuple[Player, dict[str, Any]] | None:
        """Only a player who has been told to act is asked, so a room that waits for its clock sends nothing."""
        plan = self._plan
        while not self._over and not any(player.may_act for player in self.players):
            await self._wait_for_news()
        with plan.counting_refusals():
            asked = [player for player in self.players if player.may_act and not self._over]
            plan.random.shuffle(asked)
            for player in asked:
                answer = await player.call("get_actions")
                if answer["actions"]:
                    return player, plan.random.choice(answer["actions"])
        return None

    async def _wait_for_news(self) -> None:
        self._news.clear()
        try:
            async with asyncio.timeout(STALL_SECONDS if self._is_open_table else None):
                await self._news.wait()
        except TimeoutError:
            self._over = True

    async def _move(self, player: Player, action: dict[str, Any]) -> None:
        with self._plan.counting_refusals():
            began = time.monotonic()
            await player.call(action.pop("event"), action)
            self._plan.tally.note_move(time.monotonic() - began)
            return
        await asyncio.sleep(RETRY_SECONDS)

    def _on_event(self, player: Player, packet: bytes) -> None:
        if packet.startswith(b'42["game_update"') and b'"current_turn"' in packet:
            _, update = _decode_update(packet[2:])
            # A player who may act is always told its own name, also where turns are secret or several seats act.
            if update.current_turn is not msgspec.UNSET:
                player.may_act = update.current_turn == player.name
            if update.players:
                self._is_open_table = "seat" in update.players[0]
            if player.may_act:
                self._news.set()
        elif packet.startswith((b'42["game_ended"', b'42["game_cancelled"')):
            self._over, self._has_result = True, packet.startswith(b'42["game_ended"')
            self._news.set()

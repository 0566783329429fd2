"""The players of `gameserver load`: bare WebSockets, far lighter than `Client`, that make random legal moves."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal

import aiohttp
import msgspec

from gameserver.game.refusals import Rejected
from gameserver.netcode.session import CONFIRM_SECONDS
from gameserver.tools.values import invent

ANSWER_SECONDS = 30
RETRY_SECONDS = 0.1
INPUTS = 64  # made up beforehand

_TURN = re.compile(rb'"current_turn":"load-(\d+)"')
_SNAPSHOT = re.compile(rb'42\["snapshot",\{"tick":(\d+),"base":\w+,"seq":(\d+)')


@dataclass
class Tally:
    moves: int = 0
    matches: int = 0
    received: int = 0  # bytes
    waits: Counter[float] = field(default_factory=Counter)  # by ms, to three digits, so that memory stays flat
    refusals: Counter[str] = field(default_factory=Counter)

    def note_move(self, seconds: float) -> None:
        self.moves += 1
        self.waits[float(f"{1000 * seconds:.3g}")] += 1

    def wait(self, share: float) -> float:
        """The milliseconds within which that share of the moves was answered."""
        left = share * self.moves
        return next((ms for ms in sorted(self.waits) if (left := left - self.waits[ms]) <= 0), 0)


@dataclass
class Plan:
    """What all tables share."""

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


def checked(answer: Any) -> Any:
    if isinstance(answer, dict) and "error" in answer:
        raise Rejected(answer["code"], answer["error"])
    return answer


class Player:
    """One event at a time waits for its answer."""

    _ws: aiohttp.ClientWebSocketResponse[Literal[False]]

    def __init__(self, plan: Plan, hear: Callable[[bytes], None]) -> None:
        self._plan, self._hear = plan, hear
        self._answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._seq = 0
        self._confirmed = -1  # which fifth of a second, as `Client` does it
        self._timed: tuple[int, float] | None = None  # an input that no snapshot has shown yet

    async def connect(self, name: str) -> None:
        http, url = self._plan.http, self._plan.url
        async with http.post(f"{url}/api/guests", json={"name": name}) as reply:
            self.token = checked(await reply.json())["token"]
        # It offers compression, as browsers do.
        self._ws = await http.ws_connect(f"{url}/socket.io/?EIO=4&transport=websocket", compress=15, decode_text=False)
        await self._ws.receive(ANSWER_SECONDS)
        await self._send(b"40" + msgspec.json.encode({"token": self.token}))
        if not (answer := (await self._ws.receive(ANSWER_SECONDS)).data or b"").startswith(b"40"):
            checked(msgspec.json.decode(answer[2:])["data"])

    async def listen(self) -> None:
        async for message in self._ws:
            if message.type is not aiohttp.WSMsgType.TEXT:
                break
            self._plan.tally.received += len(packet := message.data)
            if packet.startswith(b"43"):
                if not self._answer.done():
                    self._answer.set_result(packet[3:])
            elif packet == b"2":
                await self._send(b"3")
            elif snapshot := _SNAPSHOT.match(packet):
                if (part := int(snapshot[1]) * self._plan.game["tick_seconds"] // CONFIRM_SECONDS) != self._confirmed:
                    self._confirmed = part
                    await self._send(b'42["confirm",%b]' % snapshot[1])
                if self._timed is not None and int(snapshot[2]) >= self._timed[0]:
                    self._plan.tally.note_move(time.monotonic() - self._timed[1])
                    self._timed = None
            else:
                self._hear(packet)
        raise ConnectionError("the server closed a socket")

    async def call(self, *event: object) -> Any:
        self._answer = asyncio.get_running_loop().create_future()
        await self._send(b"420" + msgspec.json.encode(event))
        async with asyncio.timeout(ANSWER_SECONDS):
            return checked(next(iter(msgspec.json.decode(await self._answer)), None))

    async def steer(self, fields: dict[str, object]) -> None:
        self._seq += 1
        self._timed = self._timed or (self._seq, time.monotonic())
        await self._send(b"42" + msgspec.json.encode(["input", fields | {"seq": self._seq}]))

    async def leave(self) -> None:
        """The next purge deletes a guest that has logged out."""
        await self._send(b'42["leave"]')
        await self._ws.close()
        async with self._plan.http.post(
            f"{self._plan.url}/api/logout", headers={"Authorization": f"Bearer {self.token}"}
        ):
            pass

    async def _send(self, packet: bytes) -> None:
        await self._ws.send_frame(packet, aiohttp.WSMsgType.TEXT)


class Table:
    """The players of one room, who start another match when theirs ends."""

    def __init__(self, plan: Plan) -> None:
        self.players: list[Player] = []
        self._plan = plan
        self._turn, self._over = 0, False

    async def gather(self, tasks: asyncio.TaskGroup) -> None:
        for seat in range(self._plan.seats):
            await (player := Player(self._plan, self._hear)).connect(f"load-{seat}")
            self.players.append(player)
            tasks.create_task(player.listen())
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
                await self._begin()
            # Before the pause, or a server that stalls would hold up this question and not the move that is timed.
            move = None if realtime else await self._choose()
            await asyncio.sleep(due - time.monotonic())
            due = max(due + period, time.monotonic())
            if realtime:
                for player in self.players if inputs else ():
                    await player.steer(plan.random.choice(inputs))
            elif move is None:
                await asyncio.sleep(RETRY_SECONDS)
            else:
                await self._move(*move)

    async def _invent_inputs(self) -> list[Any]:
        """Those that the game accepts. No snapshot shows a refused one, so it would be timed until the next."""
        plan, accepted = self._plan, []
        for _ in range(INPUTS):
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
        self._over = False
        await leader.call("start_game")

    async def _choose(self) -> tuple[Player, dict[str, Any]] | None:
        plan = self._plan
        with plan.counting_refusals():
            for seat in range(self._turn, self._turn + plan.seats):
                player = self.players[seat % plan.seats]
                if actions := (await player.call("get_actions"))["actions"]:
                    return player, plan.random.choice(actions)
        return None

    async def _move(self, player: Player, action: dict[str, Any]) -> None:
        with self._plan.counting_refusals():
            began = time.monotonic()
            await player.call(action.pop("event"), action)
            self._plan.tally.note_move(time.monotonic() - began)
            return
        await asyncio.sleep(RETRY_SECONDS)

    def _hear(self, packet: bytes) -> None:
        if turn := _TURN.search(packet):
            self._turn = int(turn[1])
        elif packet.startswith((b'42["game_ended"', b'42["game_cancelled"')):
            self._over = True

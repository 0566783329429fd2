"""Pairs of players who go on playing the ledger game through any trouble, and hold the server to what it told them."""

import asyncio
import itertools
from contextlib import suppress

import socketio

from tests.support.ledger import TIMED_OUT
from tests.support.live import LivePlayer

MOVES = 30


class Mishap(Exception):
    """A match that had not begun must be arranged again."""


class Traveller:
    """Connects to any node that answers."""

    def __init__(self, name, token, nodes, random):
        self.name, self.token, self.nodes, self.random = name, token, nodes, random
        self.socket = None

    async def connect(self):
        while True:
            await self.close()
            self.socket = socket = LivePlayer(self.name, self.token)
            self.dropped = dropped = asyncio.get_running_loop().create_future()
            socket.sio.on("disconnect", lambda _, dropped=dropped: dropped.done() or dropped.set_result(None))
            auth, url = {"token": self.token, "returns": True}, self.random.choice(self.nodes).url
            with suppress(socketio.exceptions.ConnectionError):
                return await socket.sio.connect(url, auth=auth, transports=["websocket"])
            await asyncio.sleep(0.2)

    async def close(self):
        if self.socket is not None:
            await self.socket.close()

    async def send(self, event, *arguments):
        """`ok`, a refusal's code, or `dropped` if the socket closed first."""
        answer = asyncio.get_running_loop().create_future()
        with suppress(socketio.exceptions.BadNamespaceError):
            await self.socket.sio.emit(event, arguments, callback=lambda refusal=None: answer.set_result(refusal))
        await asyncio.wait([answer, self.dropped], return_when=asyncio.FIRST_COMPLETED)
        return "dropped" if not answer.done() else "ok" if answer.result() is None else answer.result()["code"]

    async def must(self, event, *arguments):
        if await self.send(event, *arguments) != "ok":
            raise Mishap

    async def hear(self, event):
        for _ in range(200):
            if heard := self.socket.seen(event):
                return heard[-1]
            if self.dropped.done():
                break
            await asyncio.sleep(0.05)
        raise Mishap


class Table:
    def __init__(self, number, players, random):
        self.players, self.random = players, random
        self.public = number % 2
        self.choice = {"game": "ledger", "options": {"length": MOVES + number}}  # so each table has its own queue
        self.finished = self.moves = 0
        self.marks = itertools.count()

    async def play_until(self, over):
        while not over.is_set():
            code = await self.arrange()
            self.story, self.taken, self.refused = [], set(), set()
            await asyncio.gather(*(self.play(player, code) for player in self.players))
            story = set(self.story)
            assert len(story) == len(self.story), f"{code}: a move was applied twice: {self.story}"
            assert self.taken <= story, f"{code}: acknowledged moves were lost: {self.taken - story}"
            assert not self.refused & story, f"{code}: refused moves were applied: {self.refused & story}"
            assert TIMED_OUT not in story, f"{code}: a timeout or a bot moved"
            self.finished += 1
            self.moves += len(story)

    async def arrange(self):
        leader, other = self.players
        while True:
            for player in self.players:
                await player.connect()
            with suppress(Mishap):
                if self.public:
                    for player in self.players:
                        await player.must("search_game", self.choice)
                    for player in self.players:
                        await player.must("join", code := (await player.hear("found_game"))["code"])
                else:
                    await leader.must("create_game", self.choice)
                    await other.must("join", code := (await leader.hear("create_game"))["code"])
                    await leader.must("start_game")
                for player in self.players:
                    await player.hear("game_update")
                return code
            await asyncio.sleep(0.2)

    @property
    def complete(self):
        return len(self.story) >= self.choice["options"]["length"]

    async def play(self, player, code):
        while not self.complete:
            outcome = await player.send("write", mark := next(self.marks))
            shown = self.read(player, code)
            assert outcome in ("ok", "unavailable", "interrupted", "dropped", "match_over"), f"{code}: {outcome}"
            if outcome == "dropped":
                await self.come_back(player, code)
            elif outcome == "ok" or (outcome == "interrupted" and mark in shown):
                self.taken.add(mark)
            else:
                self.refused.add(mark)
            await asyncio.sleep(self.random.uniform(0.1, 0.5))

    def read(self, player, code):
        """No view may show what a later one lacks."""
        for update in player.socket.seen("game_update"):
            shorter, self.story = sorted([self.story, update.get("marks", [])], key=len)
            assert self.story[: len(shorter)] == shorter, f"{code}: a move that was shown was taken back"
        player.socket.events.clear()
        return player.socket.view["marks"]

    async def come_back(self, player, code):
        outcome = "dropped"
        while outcome not in ("ok", "already_in_room"):
            assert outcome in ("dropped", "unavailable", "interrupted") or self.complete, f"{code}: join: {outcome}"
            if self.complete:
                return
            if outcome == "dropped":
                await player.connect()
            await asyncio.sleep(0.2)
            outcome = await player.send("join", code)

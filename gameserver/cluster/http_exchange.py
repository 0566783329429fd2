"""Asks the other nodes about an HTTP caller's rooms, search and requests, and answers what they ask."""

import asyncio
import math
from collections.abc import Sequence
from typing import TypeVar

from gameserver.adapters.protocol2.awake_rooms import Sighting
from gameserver.adapters.session import Message, Session
from gameserver.cluster.messages import (
    ArmPoll,
    EndPoll,
    FindSearch,
    IdleSeconds,
    Look,
    NudgePoll,
    Question,
    StopSearch,
)
from gameserver.cluster.peers import Peers
from gameserver.game.refusals import Rejected
from gameserver.runtime.http_play import HttpPlay
from gameserver.runtime.other_nodes import OtherNodes

T = TypeVar("T")


class AskingNodes(OtherNodes):
    def __init__(self, peers: Peers) -> None:
        self._peers = peers

    def arm_poll(self, poll: Session, seconds: float) -> None:
        self._peers.tell_all(ArmPoll(poll.peer.id, poll.account, seconds))

    def end_poll(self, poll: Session) -> None:
        self._peers.tell_all(EndPoll(poll.peer.id))

    async def look(self, account: int, *, documents: bool) -> list[Sighting]:
        answers = await self._ask_all(Look(account, documents), list[Sighting])
        return [sighting for answer in answers for sighting in answer or ()]

    async def has_search(self, account: int) -> bool:
        return _any_says_so(await self._ask_all(FindSearch(account), bool))

    async def stop_search(self, account: int) -> bool:
        return _any_says_so(await self._ask_all(StopSearch(account), bool))

    async def idle_seconds(self, account: int) -> float:
        answers = await self._ask_all(IdleSeconds(account), float)
        return min((seconds for seconds in answers if seconds is not None), default=math.inf)

    async def _ask_all(self, question: Question, kind: type[T]) -> list[T | None]:
        """None stands for a node that has not answered."""

        async def ask(node: int) -> T | None:
            try:
                return await self._peers.ask(node, question, kind)
            except Rejected:
                return None

        return await asyncio.gather(*map(ask, self._peers.members))


def _any_says_so(answers: list[bool | None]) -> bool:
    if not any(answers) and None in answers:
        raise Rejected("unavailable")
    return any(answers)


class _RemotePoll:
    """The `Peer` of a poll whose request is on another node. All that it is ever sent is a nudge."""

    address = ""

    def __init__(self, peers: Peers, node: int, poll_id: str) -> None:
        self.id = poll_id
        self._peers, self._node = peers, node

    def deliver(self, messages: Sequence[Message]) -> None:
        self._peers.tell(self._node, NudgePoll(self.id))

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        raise Rejected("no_udp")

    def dismiss(self) -> None:
        raise AssertionError("Another node's poll is on no roster: its own node ends it")


class HttpExchange:
    def __init__(self, http: HttpPlay, peers: Peers) -> None:
        self._lookout, self._own_polls, self._searches = http.lookout, http.polls, http.searches
        self._peers = peers
        self._remote_polls: dict[int, dict[str, Session]] = {}  # By node, and then by id.

    def subscribe(self) -> None:
        peers = self._peers
        peers.subscribe(ArmPoll, self._arm)
        peers.subscribe(EndPoll, self._end)
        peers.subscribe(NudgePoll, lambda _sender, nudge: self._own_polls.nudge(nudge.poll))
        peers.subscribe(Look, lambda _sender, look: self._lookout.look(look.account, documents=look.documents))
        peers.subscribe(FindSearch, self._find_search)
        peers.subscribe(StopSearch, lambda _sender, stop: self._searches.stop_here(stop.account))
        peers.subscribe(IdleSeconds, self._idle_seconds)
        # A new node has not heard of the polls that wait here, and a lost one may have owed them a nudge.
        peers.subscribe_to_arrivals(lambda _node: self._own_polls.nudge_all())
        peers.subscribe_to_losses(self._lose)

    def _arm(self, sender: int, message: ArmPoll) -> None:
        polls = self._remote_polls.setdefault(sender, {})
        if message.poll not in polls:
            peer = _RemotePoll(self._peers, sender, message.poll)
            polls[message.poll] = Session(message.account, "", peer=peer, protocol=2, by_http=True, node=sender)
        self._lookout.arm(polls[message.poll], message.seconds)

    def _end(self, sender: int, message: EndPoll) -> None:
        if (poll := self._remote_polls.get(sender, {}).pop(message.poll, None)) is not None:
            self._lookout.end(poll)

    def _lose(self, node: int) -> None:
        for poll in self._remote_polls.pop(node, {}).values():
            self._lookout.end(poll)
        self._own_polls.nudge_all()

    async def _find_search(self, _sender: int, question: FindSearch) -> bool:
        return self._searches.has_here(question.account)

    async def _idle_seconds(self, _sender: int, question: IdleSeconds) -> float:
        return float(self._searches.idle_seconds_here(question.account))

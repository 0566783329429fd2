"""Hands the hub what other nodes say of their open tables, and answers their requests for seats."""

from gameserver.cluster.messages import AskForSeat, ListTable, SeatAnswer, UnlistTable
from gameserver.cluster.peers import Peers
from gameserver.runtime.core import Core


class TableExchange:
    """Each change may end a search or set a timer, so the runner is woken after it."""

    def __init__(self, core: Core, peers: Peers) -> None:
        self._hub, self._runner = core.hub, core.runner
        self._peers = peers

    def subscribe(self) -> None:
        peers = self._peers
        peers.subscribe(ListTable, self._list)
        peers.subscribe(UnlistTable, self._unlist)
        peers.subscribe(AskForSeat, self._promise)
        peers.subscribe(SeatAnswer, self._note_answer)
        peers.subscribe_to_arrivals(self._greet)
        peers.subscribe_to_losses(self._lose)

    def _list(self, sender: int, message: ListTable) -> None:
        self._hub.note_listing(sender, message.listing)
        self._runner.wake()

    def _unlist(self, sender: int, message: UnlistTable) -> None:
        self._hub.drop_listing(sender, message.code)
        self._runner.wake()

    def _promise(self, sender: int, request: AskForSeat) -> None:
        promised = self._hub.promise_seat(request.code, request.account, self._runner.now())
        self._peers.tell(sender, SeatAnswer(request.code, request.account, promised))
        self._runner.wake()

    def _note_answer(self, sender: int, answer: SeatAnswer) -> None:
        self._hub.note_seat_answer(sender, answer.code, answer.account, promised=answer.promised)
        self._runner.wake()

    def _greet(self, node: int) -> None:
        for listing in self._hub.own_listings():
            self._peers.tell(node, ListTable(listing))

    def _lose(self, node: int) -> None:
        self._hub.note_lost_node(node, self._runner.now())
        self._runner.wake()

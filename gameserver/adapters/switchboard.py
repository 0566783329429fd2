"""Hands each session's events to the adapter of its protocol."""

from collections.abc import Iterable, Mapping, Sequence

from gameserver.adapters.entrance import Entrance
from gameserver.adapters.outbox import Outbox
from gameserver.adapters.protocol1.adapter import Adapter as Adapter1
from gameserver.adapters.protocol2.adapter import Adapter as Adapter2
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.adapters.usual_events import UsualInput
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.hub.hub import Hub
from gameserver.rooms.timing import Timing


class Switchboard:
    def __init__(self, hub: Hub, plugins: Mapping[str, Plugin], default_game: str, timing: Timing) -> None:
        self.outbox = outbox = Outbox()
        self.entrance = entrance = Entrance(hub, outbox, plugins, default_game)
        self.protocol1 = Adapter1(hub, outbox, entrance)
        self.protocol2 = Adapter2(hub, outbox, entrance, timing.visit)
        self._by_protocol: dict[int, Adapter1 | Adapter2] = {1: self.protocol1, 2: self.protocol2}
        self._hub = hub

    @property
    def default_texts(self) -> Texts:
        return self.entrance.default_texts

    def request(self, session: Session, event: str, arguments: Sequence[object], now: float) -> bytes | None:
        """Carry out an event, and give the JSON of its acknowledgement if it has any. Raises `Rejected`."""
        return self._by_protocol[session.protocol].request(session, event, arguments, now)

    def take_usual(self, session: Session, usual: UsualInput | int, now: float) -> None:
        """Carry out what `read_usual` has read. It is the same in both protocols. Raises `Rejected`."""
        stream, channel = session.stream, session.channel
        if stream is None or channel is None:
            raise Rejected("not_in_room")
        if isinstance(usual, int):
            stream.confirm(usual, now)
        else:
            seat, numbered, sent = usual
            self._hub.submit_input(channel.hosted, seat, sent, (numbered.seq, numbered.seen, stream), now)

    def stake_terms(self, session: Session, event: str, arguments: Sequence[object], now: float) -> StakeTerms | None:
        """What must be taken before the event, if anything. Raises `Rejected` as the event would."""
        return self._by_protocol[session.protocol].stake_terms(session, event, arguments, now)

    def word(self, session: Session, refusal: Rejected, texts: Texts | None = None) -> bytes:
        """The JSON of a refusal. Without `texts`, it is in those of the session's game."""
        return self._by_protocol[session.protocol].word(session, refusal, texts)

    def request_with_stake(
        self, session: Session, event: str, arguments: Sequence[object], now: float, taken: TakenStake
    ) -> bytes | None:
        """Carry out the event that a stake has been taken for. The caller returns a stake that no room claims."""
        code, plugin = taken.terms.code, taken.terms.plugin
        if code is not None and not self._hub.holds(code):
            # The room has closed meanwhile, or has fallen asleep.
            raise Rejected("unavailable")
        terms = self.stake_terms(session, event, arguments, now)
        if terms is None:
            # Another connection of the account has taken the seat meanwhile.
            return self.request(session, event, arguments, now)
        if terms != taken.terms:
            # The code is another room's by now, such as a standing room's next run, and that asks for something else.
            raise Rejected("unavailable")
        latest_profiles = session.profiles
        session.stake, session.profiles = taken.stake, {**latest_profiles, plugin.name: taken.profile}
        try:
            return self.request(session, event, arguments, now)
        finally:
            session.stake, session.profiles = None, latest_profiles

    def disconnect(self, session: Session, now: float) -> None:
        self._by_protocol[session.protocol].disconnect(session, now)

    def come_back(self, session: Session, code: str, watching: bool, now: float) -> bool:
        """Put a connection back in a room that has changed nodes. False if it has no place there any more."""
        return self._by_protocol[session.protocol].come_back(session, code, watching, now)

    def release(self, session: Session, now: float) -> None:
        """Let a connection go to another node's room or queue. Raises `Rejected` if it is busy here."""
        self._by_protocol[session.protocol].release(session, now)

    def cut_off(self, sessions: Iterable[Session], now: float) -> None:
        """These connections were lost with their node, through no fault of the players."""
        lost = list(sessions)
        for protocol, adapter in self._by_protocol.items():
            adapter.cut_off([session for session in lost if session.protocol == protocol], now)

"""What a player is told of the operator's doings. It is the same in both protocols and by HTTP."""

from typing import Literal

import msgspec
from msgspec.json import encode

from gameserver.adapters.protocol1.messages import ChatLine

OPERATOR_NAME = "[OPERATOR]"


class Sanction(msgspec.Struct, frozen=True, gc=False):
    """A mute or a ban. Times are Unix seconds, and `until` is null if it has no end."""

    reason: str
    since: float
    until: float | None

    def holds_at(self, now: float) -> bool:
        return self.until is None or now < self.until


class Notice(msgspec.Struct, frozen=True, gc=False):
    """`text` says all of it in words. `until` is in Unix seconds, and null for what has no end."""

    kind: Literal["banned", "muted", "unmuted", "removed", "announcement", "announcement_withdrawn"]
    text: str = ""
    reason: str = ""
    until: float | None = None


def notice_messages(notice: Notice, protocol: int) -> list[tuple[str | int, bytes | None]]:
    """A client of protocol 1 may know no `notice`, so it also gets the text as a line of chat."""
    messages: list[tuple[str | int, bytes | None]] = [("notice", encode(notice))]
    if protocol == 1 and notice.text:
        messages.append(("chat", encode(ChatLine(notice.text, OPERATOR_NAME))))
    return messages

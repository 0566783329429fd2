"""Tells a player's sessions of a mute or a ban, and puts notices into words."""

import time

from msgspec.structs import replace

from gameserver.adapters.notices import Notice, Sanction
from gameserver.adapters.session import Session
from gameserver.game.texts import Texts
from gameserver.storage import sanctions


def tell(session: Session, notice: Notice) -> None:
    if session.hear_notice is not None:
        session.hear_notice(notice)


def dismiss_banned(session: Session, ban: Sanction) -> None:
    tell(session, Notice("banned", reason=ban.reason, until=ban.until))
    session.peer.dismiss()


def set_mute(session: Session, mute: Sanction | None) -> None:
    """The session is told only if that is news to it."""
    old, session.mute = session.mute, mute
    if mute is not None and mute != old:
        tell(session, mute_notice(mute))
    elif mute is None and old is not None and old.holds_at(time.time()):
        tell(session, Notice("unmuted"))


def mute_notice(mute: Sanction) -> Notice:
    return Notice("muted", reason=mute.reason, until=mute.until)


def check_not_muted(mute: Sanction | None) -> None:
    """Call it on the node that has the player's connection. A room's node knows nothing of mutes."""
    if mute is not None and mute.holds_at(time.time()):
        raise sanctions.refusal("mute", mute.reason, mute.until)


def worded(notice: Notice, texts: Texts) -> Notice:
    """An announcement has the operator's own words already."""
    if notice.kind in ("banned", "muted"):
        refusal = sanctions.refusal("ban" if notice.kind == "banned" else "mute", notice.reason, notice.until)
        return replace(notice, text=texts.render(refusal.code, refusal.fields))
    return replace(notice, text=texts.render("unmuted_by_operator", {})) if notice.kind == "unmuted" else notice

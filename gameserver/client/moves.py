"""Sends a move until the server has answered it. Its prompt or id makes sure that it is played at most once."""

import secrets
from typing import Any

from gameserver.client.membership import Document, Membership
from gameserver.client.refusals import is_in_doubt, is_temporary
from gameserver.game.refusals import Rejected


async def play_move(membership: Membership, action: dict[str, Any], seen: Document) -> None:
    """`seen` is the document that the player had when they chose the move."""
    prompt, match = seen["prompt"], seen["match"]
    if match is None:
        raise Rejected("not_started", "The match has not started")
    # The document does not say which actions need no turn. They are not among `actions`, so any other is first tried
    # as one of them. The server refuses that, and changes nothing, if it does need a prompt.
    if all(legal["event"] != action.get("event") for legal in seen["actions"]):
        try:
            # A seat may have several clients, so a counter would not do as the id.
            await _send_until_answered(
                membership, {"action": action, "match": match, "id": secrets.token_hex(8)}, match
            )
            return
        except Rejected as refusal:
            if not _asks_for_prompt(refusal):
                raise
    if prompt is not None:
        await _send_until_answered(membership, {"action": action, "prompt": prompt}, match)
    elif seen["phase"] == "finished":
        raise Rejected("match_over", "The match is over")
    else:
        raise Rejected("not_your_turn", "It is not your turn")


async def _send_until_answered(membership: Membership, move: dict[str, Any], match: str) -> None:
    may_be_played = False
    while True:
        try:
            await membership.ask("act", move)
            return
        except Rejected as refusal:
            ended = membership.ended
            may_be_played |= refusal is not ended and is_in_doubt(refusal)
            is_outside = refusal.code == "not_in_room"
            if ended is not None or not (is_temporary(refusal) or is_outside):
                # Only a seat in the same match remembers the move. Otherwise a refusal says nothing of an earlier try.
                is_forgotten = ended is not None or membership.document["match"] != match
                if may_be_played and is_forgotten:
                    text = "The room was lost before the answer came. The move may have been played"
                    raise Rejected("interrupted", text) from None
                raise (ended if ended is not None and is_temporary(refusal) else refusal) from None
        await membership.socket.pause()
        if is_outside:
            membership.note_absence()
            membership.come_back()


def _asks_for_prompt(refusal: Rejected) -> bool:
    return refusal.code == "bad_argument" and refusal.fields.get("missing") == "prompt"

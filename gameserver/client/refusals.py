"""Reads the server's refusals, and tells which of them are worth another attempt."""

from collections.abc import Mapping
from typing import Any

from gameserver.game.refusals import Rejected


def rejected_from(answer: Mapping[str, Any]) -> Rejected:
    return Rejected(answer["code"], answer["error"], **answer.get("fields", {}))


def is_in_doubt(refusal: Rejected) -> bool:
    """Whether the event may have taken place all the same."""
    return refusal.code in ("offline", "interrupted")


def is_temporary(refusal: Rejected) -> bool:
    """Whether the same event may succeed later."""
    return is_in_doubt(refusal) or refusal.code in ("unavailable", "rate_limited")

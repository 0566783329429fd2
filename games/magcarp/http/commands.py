"""Reads the body of a move as real bots write it."""

import json
from typing import Annotated, Any

import msgspec

from games.magcarp.orders import MAX_ORDERS, HoldMs, Order, Vector
from gameserver import Rejected

_KEYS = frozenset(Order.__struct_encode_fields__)


class _CleanOrder(Order, forbid_unknown_fields=True):
    pass


class _CleanBatch(msgspec.Struct):
    transports: Annotated[list[_CleanOrder], msgspec.Meta(max_length=MAX_ORDERS)] = []


_read_clean = msgspec.json.Decoder(_CleanBatch).decode


def read_commands(body: bytes, errors: list[str]) -> tuple[list[Order], bool]:
    """The orders that are well-formed, and whether the batch had any at all. The rest get a line in `errors`."""
    try:
        orders = _read_clean(body).transports
        return list(orders), bool(orders)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        items = _read_loosely(body)
    return [order for item in items if (order := _salvage(item, errors)) is not None], bool(items)


def _read_loosely(body: bytes) -> list[object]:
    """The standard library also reads the NaN that a bot's own division by zero wrote, so one carpet can fail alone."""
    try:
        document = json.loads(body) if body.strip() else None
    except (ValueError, RecursionError):
        raise Rejected("bad_move", "invalid vector values: the body is not JSON") from None
    items = document.get("transports") if isinstance(document, dict) else None
    if not isinstance(document, dict | None) or not isinstance(items, list | None):
        raise Rejected("bad_move", 'invalid vector values: the body must be {"transports": [...]}')
    if items is not None and len(items) > MAX_ORDERS:
        raise Rejected("bad_move", f"invalid vector values: a batch has at most {MAX_ORDERS} commands")
    return items or []


def _salvage(item: object, errors: list[str]) -> Order | None:
    if not isinstance(item, dict) or not isinstance(name := item.get("id"), str) or not name.isprintable():
        errors.append("transport without a valid id")
        return None
    if unknown := item.keys() - _KEYS:
        errors.append(f"transport {name[:64]}: the unknown field {min(unknown)[:64]!a} is ignored")
    fields: list[Any] = []
    for key, kind in (("acceleration", Vector), ("activateShield", bool), ("attack", Vector), ("holdMs", HoldMs)):
        try:
            fields.append(msgspec.convert(item.get(key), kind | None))
        except (ValueError, msgspec.ValidationError) as error:
            errors.append(f"transport {name[:64]}: bad {key}: {error}")
            fields.append(None)
    return Order(name, *fields)

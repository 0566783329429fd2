"""Reads the body or the query of an HTTP request as a typed value, for the core's routes and for a game's."""

from typing import TYPE_CHECKING, TypeVar

import msgspec

from gameserver.game.refusals import Rejected

if TYPE_CHECKING:
    from aiohttp.web import Request

T = TypeVar("T")


async def read_body(request: "Request", kind: type[T]) -> T:
    """The JSON body as a `kind`, such as a `msgspec.Struct`. Anything else is refused with `bad_request`."""
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Rejected("bad_request", cause=error) from None


def read_query(request: "Request", kind: type[T]) -> T:
    """The query string as a `kind`, with its text converted to the fields' types. An empty value counts as absent."""
    given = {key: value for key, value in request.query.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Rejected("bad_request", cause=error) from None

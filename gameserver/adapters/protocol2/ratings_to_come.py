"""A result's changes of rating are worked out as it is stored, after the messages that carry it have been made."""

from typing import cast

from msgspec.json import encode

from gameserver.adapters.protocol2.document import Keys


class RatingsToCome:
    """Those messages wait for that very commit, so they can still be rewritten in place before they leave."""

    __slots__ = ("_messages",)

    def __init__(self) -> None:
        self._messages: list[tuple[bytearray, Keys]] = []

    def encode(self, keys: Keys) -> bytes:
        if keys.get("result") is None:
            return encode(keys)
        message = bytearray(encode(keys))
        self._messages.append((message, keys))
        return cast(bytes, message)

    def fill_in(self, result: object) -> None:
        for message, keys in self._messages:
            message[:] = encode(keys | {"result": result})

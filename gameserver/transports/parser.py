"""Parses HTTP requests. It limits the size of a request's head, and allows `Content-Type` to be repeated.

Several published bots repeat that header. aiohttp refuses such a request and has no option to allow it. Its C parser
cannot be extended, so this extends its Python parser.
"""

from typing import Any
from urllib.parse import quote_from_bytes

from aiohttp import http_parser
from aiohttp.http_exceptions import BadHttpMessage

MAX_HEAD_BYTES = 32 * 1024

_ASCII = bytes(range(128))


class RequestParser(http_parser.HttpRequestParserPy):
    def feed_data(self, *arguments: Any, **options: Any) -> Any:
        try:
            parsed = super().feed_data(*arguments, **options)
        except ValueError:
            # For example, a length has more digits than `int` reads, or the host is not a valid name.
            raise BadHttpMessage("Malformed request") from None
        if self._lines:
            _check_size(sum(map(len, self._lines)))
        return parsed

    def parse_message(self, lines: list[bytes]) -> http_parser.RawRequestMessage:
        head = b"".join(lines)
        _check_size(len(head))
        if not head.isascii():
            # aiohttp would read invalid bytes as lone surrogates, which no answer could quote.
            lines = [line.decode(errors="replace").encode() for line in lines]
            # A node may relay this request to aiohttp's own parser, which takes only an escaped path.
            _method, _, target = lines[0].partition(b" ")
            if target.startswith(b"/"):
                lines[0] = quote_from_bytes(lines[0], safe=_ASCII).encode()
        message = super().parse_message(lines)
        # aiohttp decodes these two later, where a failure goes unanswered or becomes a 500.
        bad_key = not message.headers.get("Sec-WebSocket-Key", "").isascii()
        bad_host = message.url.absolute and not message.url.host
        if bad_key or bad_host:
            raise BadHttpMessage("Malformed request")
        return message

    def parse_headers(self, lines: list[bytes]) -> Any:
        content_types = [index for index, line in enumerate(lines) if line[:13].lower() == b"content-type:"]
        repeats = content_types[1:]
        if repeats:
            lines = [line for index, line in enumerate(lines) if index not in repeats]
        return super().parse_headers(lines)


def _check_size(size: int) -> None:
    if size > MAX_HEAD_BYTES:
        raise BadHttpMessage(f"The head of a request may have {MAX_HEAD_BYTES} bytes")

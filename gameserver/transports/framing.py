"""Finds where each HTTP request ends, and mends or refuses its head before aiohttp parses it."""

import re
from urllib.parse import quote_from_bytes

from yarl import URL

MAX_HEAD_BYTES = 32 * 1024
MAX_CHUNK_LINE_BYTES = 8190

_MAX_LENGTH_DIGITS = 20
_ASCII = bytes(range(128))
_BARE_LINE_FEED = re.compile(rb"(?<!\r)\n")
# These two read a head in lower case. aiohttp refuses a length or an encoding that is written in any other way.
_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*(\d+)")
_CHUNKED = b"\r\ntransfer-encoding:"
_CONTENT_TYPE = b"content-type:"
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;|\r\n)")


class Malformed(Exception):
    """The message is for the client, and quotes nothing that it sent."""


class Framing:
    """Holds the bytes of one connection. They are taken out as a head, and then as its body."""

    __slots__ = ("_body_bytes", "_in_chunks", "_in_trailers", "_searched", "unread")

    def __init__(self) -> None:
        self.unread = bytearray()
        # This much of an unfinished head has been searched for its end.
        self._searched = 0
        # What is still to come of the body, or of its present chunk.
        self._body_bytes = 0
        self._in_chunks = self._in_trailers = False

    @property
    def in_body(self) -> bool:
        return self._body_bytes > 0 or self._in_chunks

    def take_head(self) -> bytes | None:
        """None until it has all arrived. Raises `Malformed`."""
        unread = self.unread
        if unread.startswith((b"\r", b"\n")):
            # Some clients send an empty line after a body.
            unread = self.unread = unread.lstrip(b"\r\n")
        end = unread.find(b"\r\n\r\n", max(0, self._searched - 3))
        if (len(unread) if end < 0 else end) > MAX_HEAD_BYTES:
            raise Malformed(f"The head of a request may have {MAX_HEAD_BYTES} bytes")
        if end < 0:
            if _BARE_LINE_FEED.search(unread, self._searched):
                raise Malformed("A line of a request must end with CRLF")
            self._searched = len(unread)
            return None
        head = bytes(unread[: end + 4])
        del unread[: end + 4]
        self._searched = 0
        # aiohttp refuses this too, but would not see it in a repeated line, which is left out below.
        if not head.count(b"\r") == head.count(b"\n") == head.count(b"\r\n"):
            raise Malformed("A line of a request must end with CRLF")
        lowered = head.lower()
        if lowered.count(_CONTENT_TYPE) > 1:
            head = _without_repeated_type(head)
        head = _mend(head)
        length, in_chunks = _LENGTH.search(lowered), _CHUNKED in lowered
        if head.startswith(b"CONNECT ") and (length or in_chunks):
            # aiohttp would read the body as further requests.
            raise Malformed("A CONNECT request has no body")
        if length:
            if len(length[1]) > _MAX_LENGTH_DIGITS:
                raise Malformed("The length of the body has too many digits")
            self._body_bytes = int(length[1])
        self._in_chunks = in_chunks
        return head

    def take_body(self) -> bytes:
        """As much of it as has arrived, in the form in which it was sent. Raises `Malformed`."""
        unread, end = self.unread, 0
        while True:
            taken = min(self._body_bytes, len(unread) - end)
            end += taken
            self._body_bytes -= taken
            if self._body_bytes or not self._in_chunks:
                break
            line_end = unread.find(b"\n", end, end + MAX_CHUNK_LINE_BYTES) + 1
            if not line_end:
                if len(unread) - end >= MAX_CHUNK_LINE_BYTES:
                    raise Malformed("A line of the body's chunks is too long")
                break
            self._read_chunk_line(unread[end:line_end])
            end = line_end
        body = bytes(unread[:end])
        del unread[:end]
        return body

    def _read_chunk_line(self, line: bytearray) -> None:
        if self._in_trailers:
            self._in_chunks = self._in_trailers = line != b"\r\n"
            return
        match = _CHUNK_SIZE.match(line)
        if match is None:
            raise Malformed("A chunk of the body does not begin with its size")
        size = int(match[1], 16)
        if size:
            self._body_bytes = size + len(b"\r\n")
        else:
            self._in_trailers = True


def _without_repeated_type(head: bytes) -> bytes:
    """Several published bots repeat `Content-Type`. aiohttp refuses that, and has no option to allow it."""
    lines = head.split(b"\r\n")
    types = [index for index, line in enumerate(lines) if line.lower().startswith(_CONTENT_TYPE)]
    repeats = set(types[1:])
    return b"\r\n".join(line for index, line in enumerate(lines) if index not in repeats)


def _mend(head: bytes) -> bytes:
    method, _, rest = head.partition(b" ")
    if not rest.startswith((b"/", b"* ")):
        _check_absolute_target(rest.partition(b" ")[0])
    if not method.isupper():
        head = method.upper() + head[len(method) :]
    if not head.isascii():
        # aiohttp would read invalid bytes as lone surrogates, which no answer could quote.
        line, line_end, headers = head.decode(errors="replace").encode().partition(b"\r\n")
        # Its parser takes only an escaped path.
        head = quote_from_bytes(line, safe=_ASCII).encode() + line_end + headers
    return head


def _check_absolute_target(target: bytes) -> None:
    """aiohttp decodes the host only later, where a failure goes unanswered or becomes a 500."""
    try:
        has_host = bool(URL(target.decode("ascii"), encoded=True).host)
    except ValueError:
        has_host = False
    if not has_host:
        raise Malformed("The request has neither a path nor a valid URL")

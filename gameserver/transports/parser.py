"""Lets a request carry `Content-Type` twice, as those of several published bots do.

aiohttp refuses such a request and has no switch for it. Its C parser cannot be extended, so this is its Python one.
"""

from typing import Any

from aiohttp import http_parser, web_protocol


class _Parser(http_parser.HttpRequestParserPy):
    def parse_headers(self, lines: list[bytes]) -> Any:
        repeats = [index for index, line in enumerate(lines) if line[:13].lower() == b"content-type:"][1:]
        return super().parse_headers(
            [line for index, line in enumerate(lines) if index not in repeats] if repeats else lines
        )


def allow_repeated_content_type() -> None:
    vars(web_protocol)["HttpRequestParser"] = _Parser

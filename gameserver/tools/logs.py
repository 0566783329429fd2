"""The server's log, as text or as a JSON object on each line."""

import logging
import sys
from datetime import UTC, datetime

import msgspec
from aiohttp.http import HttpProcessingError

FORMATS = "text", "json"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "source": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["trace"] = self.formatException(record.exc_info)
        return msgspec.json.encode({key: text.encode(errors="replace").decode() for key, text in line.items()}).decode()


def start_log(form: str) -> None:
    """In JSON, what a starting server prints is part of the log too."""
    handler, notes = logging.StreamHandler(), logging.StreamHandler(sys.stdout)
    handler.setFormatter(_Json() if form == "json" else logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    notes.setFormatter(_Json() if form == "json" else logging.Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("gameserver").setLevel(logging.INFO)
    logging.getLogger("aiohttp.server").addFilter(_is_ours)
    console.addHandler(notes)
    console.propagate = False


def _is_ours(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with the bytes at fault, which may be a token. The client has been told."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


console = logging.getLogger("gameserver.console")

"""The server's log, as text or as a JSON object on each line."""

import logging
import sys
from datetime import UTC, datetime

import msgspec

FORMATS = "text", "json"

# What a starting server prints for its user, on standard output.
console = logging.getLogger("gameserver.console")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "source": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["trace"] = self.formatException(record.exc_info)
        # JSON cannot hold a lone surrogate, so each becomes a question mark.
        valid = {key: text.encode(errors="replace").decode() for key, text in line.items()}
        return msgspec.json.encode(valid).decode()


def start_log(form: str) -> None:
    """In JSON, what a starting server prints is part of the log too."""
    handler, console_handler = logging.StreamHandler(), logging.StreamHandler(sys.stdout)
    if form == "json":
        handler.setFormatter(_JsonFormatter())
        console_handler.setFormatter(_JsonFormatter())
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("gameserver").setLevel(logging.INFO)
    # This library's tracebacks only repeat what our own warnings about the broker say.
    logging.getLogger("nats").setLevel(logging.CRITICAL)
    console.addHandler(console_handler)
    console.propagate = False

"""Logs as one JSON object a line, on standard error. Post text never goes in them."""

import logging

import msgspec

from rumorwatch.core.records.posts import rfc3339

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": rfc3339(record.created),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        } | {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry, enc_hook=str).decode()


def start_logging(level: str) -> None:
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False  # no line has them
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    # Libraries stay at warnings: kafka-python's debug lines quote whole records.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("rumorwatch").setLevel(level.upper())
    logging.captureWarnings(True)

"""Parsers of the options' values. Each raises `ArgumentTypeError` with what it expected."""

import codecs
import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from datetime import UTC, tzinfo
from io import BytesIO, TextIOWrapper
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

BadValue = ArgumentTypeError  # for callers that know nothing of the command line

_UNITS_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def brokers(text: str) -> list[str]:
    addresses = [address.strip() for address in text.split(",")]
    for address in addresses:
        match = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", address)
        if not match or int(match[2]) > 65535:
            raise ArgumentTypeError("expected HOST:PORT with no scheme, such as 127.0.0.1:9092")
    return addresses


def redis_url(text: str) -> str:
    """Its errors never quote the text, which may hold a password."""
    try:
        parts = urlsplit(text)
        if parts.netloc and "@" in text and "@" not in parts.netloc and "password=" not in parts.query:
            raise ArgumentTypeError("write / ? # in the password as %2F %3F %23")
        hosts = parts.netloc.rpartition("@")[2].split(",")
        scheme = r"rediss?\+(sentinel|cluster)" + ("|rediss?|unix" if len(hosts) == 1 else "")
        if re.fullmatch(scheme, parts.scheme) and all(urlsplit(f"//{host}").port != 0 for host in hosts):
            return text
    except ValueError:
        pass
    raise ArgumentTypeError("expected a URL such as redis://127.0.0.1:6379")


def kafka_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}", text):
        raise ArgumentTypeError(f"{text!r} must be up to 200 letters, digits, dots, hyphens and underscores")
    return text


def columns(text: str) -> dict[str, str]:
    from rumorwatch.worker.formats.tables.names import FIELDS

    pairs = [[part.strip() for part in pair.split("=", 1)] for pair in text.split(",")]
    for pair in pairs:
        if len(pair) < 2 or pair[0].lower() not in FIELDS or not pair[1]:
            raise ArgumentTypeError(f"{pair[0]!r} must be FIELD=NAME, with a field of {', '.join(FIELDS)}")
    return {field.lower(): name for field, name in pairs}


def encoding(text: str) -> str:
    try:
        return codecs.lookup(TextIOWrapper(BytesIO(), text).encoding).name
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"{text!r} is not an encoding such as utf-8, utf-16 or cp1252") from None


def timezone(text: str) -> tzinfo:
    try:
        return UTC if text.upper() == "UTC" else ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ArgumentTypeError(f"{text!r} is not a time zone such as UTC or Europe/Paris") from None


def identifier(text: str) -> str:
    if not text or text.encode(errors="replace").decode() != text:
        raise ArgumentTypeError("an id must be UTF-8 text, and not empty")
    return text


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ArgumentTypeError(f"{text!r} is not one of {', '.join(choices)}")
        return text.lower()

    return parse


def number(kind: Callable[[str], float], low: float, high: float, expected: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"{text!r} is not {expected}")

    return parse


probability = number(float, 0, 1, "a number from 0 to 1, such as 0.9")
port = number(int, 0, 65535, "a port number")
speed = number(float, 1e-6, math.inf, "a positive number, such as 60")


def duration_s(text: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|m|min|h|d)|0", text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a duration with a unit, such as 90s, 15m, 2h or 3d")
    return float(match[1]) * _UNITS_S[match[2]] if match[1] else 0.0

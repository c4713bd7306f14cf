"""Puts the report's data, style and script into one file."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import msgspec


def write_page(path: Path, report: dict[str, Any]) -> None:
    page, style, script = (
        (files(__package__) / f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    # The page's policy lets only these two run, and fetches nothing, whatever a post holds.
    style_hash, script_hash = (b64encode(sha256(part.encode()).digest()).decode() for part in (style, script))
    data = msgspec.json.encode(report).decode().replace("<", "\\u003c")
    text = Template(page).substitute(
        style=style, script=script, style_hash=style_hash, script_hash=script_hash, data=data
    )
    path.write_bytes(text.encode(errors="replace"))

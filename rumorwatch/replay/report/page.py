"""Puts the report's data, style and script into one file, with the console's case view."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

import msgspec

_OWN = Path(__file__).parent
_SHARED = _OWN.parents[1] / "worker" / "console" / "static"
_STYLES = [_SHARED / "base.css", _OWN / "report.css"]
# Each comes after those that it imports.
_MODULES = [_SHARED / f"{name}.js" for name in ("dom", "charts", "case_view")]
_MODULES += [_OWN / f"{name}.js" for name in ("address", "figures", "cases", "report")]
_MODULE_SYNTAX = re.compile(r"^import .*\n|^export ", re.MULTILINE)


def write_page(path: Path, report: dict[str, Any]) -> None:
    style, modules = ("".join(file.read_text("utf-8") for file in files) for files in (_STYLES, _MODULES))
    script = '"use strict";\n' + _MODULE_SYNTAX.sub("", modules)
    # The page's policy lets only these two run, and fetches nothing, whatever a post holds.
    style_hash, script_hash = (b64encode(sha256(part.encode()).digest()).decode() for part in (style, script))
    data = msgspec.json.encode(report).decode().replace("<", "\\u003c")
    text = Template((_OWN / "report.html").read_text("utf-8")).substitute(
        style=style, script=script, style_hash=style_hash, script_hash=script_hash, data=data
    )
    path.write_bytes(text.encode(errors="replace"))

"""How posts and archives are read."""

from datetime import tzinfo
from functools import partial
from pathlib import Path

from rumorwatch.settings import values
from rumorwatch.settings.declaring import Settings, option

ARCHIVE_HELP = "a JSON lines or CSV export, plain or compressed, a folder of them, or a public data set"

_FORMATS = ("auto", "rumorwatch", "bluesky", "x-v1", "x-v2", "mastodon", "reddit", "telegram")
_format = partial(option, group="format of the posts")


class FormatSettings(Settings):
    format: str = _format("F", values.one_of(*_FORMATS), ", ".join(_FORMATS), "auto")
    columns: dict[str, str] | None = _format(
        "FIELD=NAME,...", values.columns, "your names for the fields, such as text=message"
    )
    timezone: tzinfo = _format("ZONE", values.timezone, "of times in a table that name none", "UTC")
    date_order: str | None = _format(
        "ORDER", values.one_of("dmy", "mdy", "ymd"), "dmy, mdy or ymd, for dates such as 01/02/2026"
    )


class EncodingSettings(Settings):
    encoding: str = _format("NAME", values.encoding, "of the files, such as utf-16 or cp1252", "utf-8")


class ArchiveSettings(FormatSettings, EncodingSettings):
    labels: Path | None = option(
        "FILE", Path, "a CSV or JSON lines file with event_id and label", variable=False
    )

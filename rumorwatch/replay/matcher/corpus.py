"""The public data that the matcher learns from, and the parts of it that are kept for measuring."""

import json
import lzma
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal
from zlib import crc32

from rumorwatch.core.matching.known import KnownClaim

Part = Literal["train", "validation", "test"]
Row = dict[str, Any]

ORDINARY = ("ordinary-bluesky", "ordinary-twitter", "ordinary-weibo")
WITH_CLAIMS = ("fact-checked-posts", "weibo-2019-2024")
_PARTS: tuple[Part, ...] = ("train", "train", "validation", "test", "test")


@cache
def rows_of(folder: Path, name: str) -> list[Row]:
    with lzma.open(folder / f"{name}.jsonl.xz") as lines:
        return list(map(json.loads, lines))


def part_of(row: Row) -> Part:
    """The authors' split if there is one. Otherwise by hash, with a claim's posts kept together."""
    part: Part = row.get("split") or _PARTS[crc32((row.get("claim") or row["text"]).encode()) % len(_PARTS)]
    return part


def posts_in(folder: Path, name: str, part: Part, most: int | None = None) -> list[Row]:
    """In an order that mixes the file's sources, so that the first `most` are a fair sample."""
    rows = (row for row in rows_of(folder, name) if part_of(row) == part)
    kept = (row for row in rows if name not in WITH_CLAIMS or row.get("claim"))
    return sorted(kept, key=lambda row: crc32(row["id"].encode()))[:most]


def snopes_claims(folder: Path) -> list[KnownClaim]:
    return [KnownClaim(row["id"], row["claim"], row["title"]) for row in rows_of(folder, "snopes-claims")]


def claims_of(posts: Iterable[Row]) -> list[KnownClaim]:
    """The posts' own claims, each with its text for an id."""
    return [
        KnownClaim(text, text) for text in dict.fromkeys(post["claim"] for post in posts if post.get("claim"))
    ]


def written_claims(part: Literal["train", "test"]) -> Iterator[tuple[str, str, bool]]:
    """Made-up claims and posts in nine languages, and whether the post asserts the claim."""
    for at, (claim, *posts) in enumerate(blocks_in("retellings.txt")):
        if (at % 3 == 2) == (part == "test"):
            yield from ((claim, post.removeprefix("~ "), post[0] != "~") for post in posts)


def blocks_in(name: str) -> list[list[str]]:
    """The lines of each paragraph of a file beside this one, but for its opening comment."""
    blocks = (Path(__file__).parent / name).read_text("utf-8").split("\n\n")[1:]
    return [block.strip().split("\n") for block in blocks]

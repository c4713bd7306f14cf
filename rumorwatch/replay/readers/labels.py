"""The labels that users put on their own posts, in the spellings that they use."""

import json
import re
from typing import TypeVar

import msgspec

from rumorwatch.core.records.posts import STANCES, Stance
from rumorwatch.replay.archive import Split

T = TypeVar("T")

_LABELS = {"rumour": True, "rumor": True, "1": True, "nonrumour": False, "nonrumor": False, "0": False}
_LABELS |= {"1.0": True, "0.0": False, "confirmed": True, "dismissed": False, "yes": True, "no": False}
_STANCES = {str(stance): stance for stance in STANCES}
_SPLITS: dict[str, Split] = {
    "train": "train",
    "validation": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}
_WORD_BREAK = re.compile(r"(?<=non)[\s_-]")


class Labels(msgspec.Struct, frozen=True, gc=False):
    label: bool | None = None
    stance: Stance | None = None
    story: str | None = None
    split: Split | None = None
    source: str | None = None


def parse_labels(
    label: object, stance: object = None, story: object = None, split: object = None, source: object = None
) -> Labels:
    """None and blank strings mean "not given". Raises `ValueError` with the value and the remedy."""
    return Labels(
        _label(label),
        _choice("stance", stance, _STANCES, "support, deny, query or comment"),
        _story(story),
        _choice("split", split, _SPLITS, "train, validation or test"),
        source.strip() or None if isinstance(source, str) else None,
    )


def _label(value: object) -> bool | None:
    if isinstance(value, int | float) and value in (0, 1):
        return bool(value)
    remedy = '"rumour" or "non-rumour"'
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        raise ValueError(f"the label {_shown(value)} could be about the claim's truth; write {remedy}")
    return _choice("label", value, _LABELS, remedy)


def _story(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"the story {_shown(value)} is not a name; write a string")
    return str(value).strip() or None


def _choice(key: str, value: object, choices: dict[str, T], remedy: str) -> T | None:
    if value is None:
        return None
    if isinstance(value, str):
        word = _WORD_BREAK.sub("", value.strip().lower())
        if not word or word in choices:
            return choices.get(word)
    raise ValueError(f"the {key} {_shown(value)} is unknown; write {remedy}")


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)[:40]

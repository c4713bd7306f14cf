"""Takes out what fills a text without saying anything, in time linear in the text."""

import re

_LEAST_CHARS = 40  # of a repetition; a shorter one is emphasis
_LEAST_COPIES = 3
_LONGEST_UNIT = 400
_PROBE_CHARS = 12

_NO_WORDS = re.compile(r"[\W_]{24,}")
_OPENERS = frozenset('#@$("“«¿¡【')


def without_padding(text: str) -> str:
    """Long runs of blanks, marks or one character become a space. Of a repeated phrase, one copy stays."""
    text = _NO_WORDS.sub(_gap, text)
    kept, kept_to, at = [], 0, 0
    while at + _PROBE_CHARS < len(text):
        start, period, stop = _repetition_at(text, at, kept_to)
        if stop - start < max(_LEAST_CHARS, _LEAST_COPIES * period):
            at += _PROBE_CHARS
            continue
        kept.append(text[kept_to:start] + (" " if period == 1 else text[start : start + period]))
        kept_to = at = stop
    return "".join([*kept, text[kept_to:]]).strip()


def _gap(run: re.Match[str]) -> str:
    """The marks that end the sentence before and open the one after are no part of the padding."""
    before, blank, rest = run[0].partition(" ")
    after = rest.rpartition(" ")[2]
    return (
        (before if run.start() and blank and len(before) < 4 else "")
        + " "
        + (after if after in _OPENERS else "")
    )


def _repetition_at(text: str, at: int, earliest: int) -> tuple[int, int, int]:
    """Where the copies of the unit at `at` start, its length, and where the last whole copy stops."""
    period = text.find(text[at : at + _PROBE_CHARS], at + 1, at + _LONGEST_UNIT + _PROBE_CHARS) - at
    if period <= 0 or not text.startswith(text[at : at + period], at + period):
        return at, 0, at
    start = at
    while start > earliest and text[start - 1] == text[start - 1 + period]:
        start -= 1
    unit, stop = text[start : start + period], start
    for step in (unit * 32, unit):
        while text.startswith(step, stop):
            stop += len(step)
    return start, period, stop

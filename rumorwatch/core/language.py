"""Which language an event is in, judged by its root."""

import re

import pycld2

from rumorwatch.core.posts import Post, readable_text

UNDETERMINED = "und"

_ENGLISH_ONLY = frozenset(
    "the and with that this have has from you your are were been they their what who after about says "  # noqa: SIM905
    "said not now will would there it its of to by his she being just when how".split()
)
_HAN = re.compile("[\u3400-\u9fff]+")
_KANA_OR_HANGUL = re.compile("[\u3041-\u3096\u30a1-\u30fa\uac00-\ud7a3]")
_LINK_OR_NAME = re.compile(r"https?:\S+|[@#]\w+")
_WORD = re.compile(r"[^\W\d_]+")


def language_of(post: Post) -> str:
    """An ISO 639 code such as "en", or "und". What the producer declares wins over the text."""
    if post.language:
        declared = post.language.lower().replace("_", "-").partition("-")[0]
        # Platforms use three-letter codes such as "und" and "qme" to say that they could not tell.
        if len(declared) == 2:
            return declared
    text = readable_text(post.text)
    # Two quick tests settle most posts at a tenth of the detector's cost.
    if not text.isascii():
        han = sum(map(len, _HAN.findall(text)))
        if han > text.count(" ") / 2 and len(_KANA_OR_HANGUL.findall(text)) * 5 < han:
            return "zh"
    first = None
    for word in filter(_ENGLISH_ONLY.__contains__, text.lower().split()):
        if word != (first := first or word):
            return "en"
    return _detect(text)


def _detect(text: str) -> str:
    words = " ".join(_WORD.findall(_LINK_OR_NAME.sub(" ", text)))
    reliable, _, guesses = pycld2.detect(words, isPlainText=True)
    code: str = guesses[0][1].partition("-")[0]
    if reliable and code not in ("un", "xx"):
        return code
    # Too short to tell. Unaccented Latin letters are taken for English, so that a terse post is scored.
    return "en" if words and words.isascii() else UNDETERMINED

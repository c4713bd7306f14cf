"""A post's wording, without what only tells where it was posted.

Each kind of training post comes from its own source, so links, mentions, quotation marks and capitals would
give the label away. A trained reader depends on these rules.
"""

import html
import re

from rumorwatch.core.text.normalising import readable_text

_LINK = (
    r"https?:[!-~]*|www\.[!-~]+|(?<![a-z0-9.-])[a-z0-9][a-z0-9.-]{0,60}\.(?:[a-z]{2,6}/[!-~]*|com\b|org\b)"
)
_MENTION = r"(?:\b(?:rt|via) )?@[\w.-]+:?"
_WEIBO_MARKUP = r"\[[^\[\]\s]{1,8}\]|网页链接|展开全文c?|的(?:微博|秒拍)视频"
_UNREAD = re.compile(
    f"{_LINK}|{_MENTION}|{_WEIBO_MARKUP}|[#\"“”«»„【】《》「」|*_\ufe0f\u200b]|(?<!\\w)'|'(?!\\w)"
)
_MARKS = str.maketrans("’‘，！？：；（）…—–", "'',!?:;().--")
_REPEATED_MARK = re.compile(r"([^\w\s])(?:\s*\1)+")
_SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。\n])|(?<=[!?;])(?=[\u3040-\u9fff])")
_ADDRESS = re.compile(r"[@#]\w+|/[!-~]+")
_SHOUTING = re.compile(r"[!！]{2}|\b(?!COVID)[A-Z]{6}|\b[A-Z]{3,5} [A-Z]{4}")
_LOOSE_ENDS = " .。,:;-"


def sentences_of(text: str) -> list[str]:
    """Each distinct sentence of the text's start, once and in lower case."""
    text = _UNREAD.sub(" ", html.unescape(readable_text(text)).lower().translate(_MARKS))
    sentences = (" ".join(each.split()) for each in _SENTENCE_END.split(_REPEATED_MARK.sub(r"\1", text)))
    return list(dict.fromkeys(each for each in sentences if each.strip(_LOOSE_ENDS)))


def joined(sentences: list[str]) -> str:
    return " ".join(sentences).strip(_LOOSE_ENDS)


def wording_of(text: str) -> str:
    return joined(sentences_of(text))


def root_wording(text: str, sentences: int | None = None) -> str:
    """Of so many sentences, or of all. A mark in front stands for the shouting that the wording has lost."""
    wording = joined(sentences_of(text)[:sentences])
    is_shouted = wording and _SHOUTING.search(_ADDRESS.sub(" ", readable_text(text)))
    return f"!! {wording}" if is_shouted else wording

"""The lone posts of the public data sets, by source, each with its label and its part of the split."""

import json
import lzma
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.wording import wording_of
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.archive import Event
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.splits import draw

Record = dict[str, Any]

LANGUAGES = ("en", "zh", "es", "pt", "fr", "de", "ar", "hi", "ja")
# The data has only rumours in Hindi, so training on them would teach that any real post is one.
_ONE_SIDED = ("hi",)
_NEWS = ("news", "health-news", "cctv", "sport-headlines", "keywords-headlines")
_LEFT_OUT = ("crisislex", "c-stance")  # whole sources that no model learns from
# Claims as a fact-checker words them read like headlines, so more of these would flag more news.
_CLAIM_SHARE, _CONSTRAINT_SHARE = 0.08, 0.4
_LATER_WEIBO = 1_690_848_000  # August 2023; rumours from then on are held out
_EXPORT_MARKS = re.compile(r"\bURL\b|\bNone$|\{%|%\}|— [^—]{1,60}\(@\w+\) \w+ \d+, \d{4}")
_LINK, _PERSONAL = re.compile(r"https?:|\w\.\w{2,4}/"), re.compile(r"(?i)\b(?:i|my|me|we|our|you|your)\b")
_REPEAT_PROBE = 25
_RETELLING = 0.3  # a cosine


def records_of(path: Path) -> list[Record]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def part_of(name: str, held_out: float) -> str:
    """Half of what is held out is for validation, and half for the test."""
    place = draw(name)
    return "train" if place >= held_out else "validation" if place < held_out / 2 else "test"


def repaired(text: str) -> str:
    """Undoes what the exports did: a wrong encoding, stand-ins for links, and a text written thrice."""
    with suppress(UnicodeError):
        text = text.encode("cp1252").decode()
    text = re.sub(r"(?:ðŸ|â€|âœ|âš|ï¸)[^\x00-\x7f]*", " ", _EXPORT_MARKS.sub(" ", text)).strip()
    again = text.find(text[:_REPEAT_PROBE], _REPEAT_PROBE)
    return text[:again].strip() if again > 0 else text


def claims_of(texts: list[str]) -> list[str]:
    """A name for each text, which its near-copies share."""
    return claim_names([Event(text, [Post("", "", 0.0, text)]) for text in texts])


def without_retellings(sources: dict[str, list[Record]], held_out: list[str]) -> dict[str, list[Record]]:
    """Less the rumours that are like one of these texts, whose claims must stay unseen."""
    texts = [record["text"] for records in sources.values() for record in records]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, max_df=0.05)
    matrix = vectors.fit_transform(map(wording_of, texts + held_out))
    likeness = (matrix[: len(texts)] @ matrix[len(texts) :].T).max(axis=1).toarray()[:, 0]
    retold = set(compress(texts, likeness >= _RETELLING))
    return {
        source: [each for each in records if each["label"] != "rumour" or each["text"] not in retold]
        for source, records in sources.items()
    }


def root(name: str, text: str, label: str | None, split: str, language: str | None = None) -> Record:
    text = repaired(text)
    language = language or language_of(Post("", "", 0.0, text))
    return {
        "id": name,
        "event_id": name,
        "created_at": 1_600_000_000,
        "text": text,
        "language": language,
        "label": label,
        "split": split,
    }


def lone_posts(recent: Path) -> dict[str, list[Record]]:
    sources = defaultdict(list)
    seen = {""}
    for find in (_fact_checked, _snopes, _covid, _weibo, _pictures, _ordinary):
        for source, record in find(recent):
            if record["language"] in LANGUAGES and (wording := wording_of(record["text"])) not in seen:
                seen.add(wording)
                sources[source].append(record)
    return sources


def spare_claims(recent: Path, sources: dict[str, list[Record]]) -> list[Record]:
    """Claims that no source uses. Many would mislead as rumours, but a teacher can label them."""
    used = {wording_of(record["text"]) for records in sources.values() for record in records}
    held_out = {claim for claim, split in _snopes_splits(recent).items() if split != "train"}
    texts = [c["claim"] for c in records_of(recent / "snopes-claims.jsonl.xz") if c["id"] not in held_out]
    texts += [post["text"] for post in records_of(recent / "constraint.jsonl.xz")]
    texts += [post["text"] for post in records_of(recent / "check-worthy.jsonl.xz") if post["check_worthy"]]
    claims = (root(f"spare-{number}", text, "rumour", "train") for number, text in enumerate(texts))
    return [each for each in claims if each["language"] == "en" and wording_of(each["text"]) not in used]


def _fact_checked(recent: Path) -> Iterator[tuple[str, Record]]:
    posts = [
        each for each in records_of(recent / "fact-checked-posts.jsonl.xz") if each["language"] in LANGUAGES
    ]
    for post, claim in zip(posts, claims_of([post["claim"] for post in posts]), strict=True):
        language = post["language"]
        split = part_of(claim, 1 if language in _ONE_SIDED else 0.4 if language == "en" else 0.5)
        yield "fact-checked-posts", root(post["id"], post["text"], "rumour", split, language)


def _snopes_splits(recent: Path) -> dict[str, str]:
    tweets = records_of(recent / "snopes-tweets.jsonl.xz")
    return {claim: part_of(claim, 0.25) for tweet in tweets for claim in tweet["matches"]}


def _snopes(recent: Path) -> Iterator[tuple[str, Record]]:
    splits = _snopes_splits(recent)
    for tweet in records_of(recent / "snopes-tweets.jsonl.xz"):
        yield "snopes-tweets", root(tweet["id"], tweet["text"], "rumour", splits[tweet["matches"][0]], "en")
    for claim in records_of(recent / "snopes-claims.jsonl.xz"):
        if splits.get(claim["id"], "train") == "train" and draw(claim["id"], 1) < _CLAIM_SHARE:
            yield "snopes-claims", root(claim["id"][:100], claim["claim"], "rumour", "train", "en")


def _covid(recent: Path) -> Iterator[tuple[str, Record]]:
    for post in records_of(recent / "constraint.jsonl.xz"):
        if post["label"] != "rumour" or draw(post["id"]) < _CONSTRAINT_SHARE:
            yield "constraint", root(post["id"], post["text"], post["label"], "train")
    for post in records_of(recent / "check-worthy.jsonl.xz"):
        if not post["check_worthy"]:
            split = part_of(post["id"], 0.5 if post["language"] == "ar" else 0.3)
            if post["language"] == "en" and split == "validation":
                split = (
                    "test"  # English has real traffic to set its threshold on, and these are all about COVID
                )
            yield "not-check-worthy", root(post["id"], post["text"], None, split, post["language"])


def _weibo(recent: Path) -> Iterator[tuple[str, Record]]:
    posts = records_of(recent / "weibo-2019-2024.jsonl.xz")
    rumours = [post for post in posts if post["label"] == "rumour"]
    claims = claims_of([post.get("claim") or post["text"] for post in rumours])
    began: dict[str, float] = {}
    for post, claim in zip(rumours, claims, strict=True):
        began[claim] = min(began.get(claim, post["created_at"]), post["created_at"])
    for post, claim in zip(rumours, claims, strict=True):
        split = part_of(claim, began[claim] >= _LATER_WEIBO)
        yield "weibo-rumours", root(post["id"], post["text"], "rumour", split, "zh")
        if split == "train" and post.get("claim"):
            yield "weibo-rulings", root(f"{post['id']}-claim", post["claim"], "rumour", split, "zh")
    for post in posts:
        if post["label"] != "rumour":
            yield "weibo-2024", root(post["id"], post["text"], None, part_of(post["id"], 0.3), "zh")


def _pictures(recent: Path) -> Iterator[tuple[str, Record]]:
    """Only the real ones, as news: no wording shows that a picture is misused."""
    for post in records_of(recent / "mediaeval.jsonl.xz"):
        if post["label"] == "non-rumour":
            yield "mediaeval", root(post["id"], post["text"], "non-rumour", "train")


def _is_headline(text: str) -> bool:
    return bool(_LINK.search(text)) and not _PERSONAL.search(text)


def _ordinary(recent: Path) -> Iterator[tuple[str, Record]]:
    for platform in ("bluesky", "twitter", "weibo"):
        for post in records_of(recent / f"ordinary-{platform}.jsonl.xz"):
            source = post["source"]
            record = root(post["id"], post["text"], None, "test")
            language = record["language"]
            if platform == "bluesky" and language == "en" and source != "news" and _is_headline(post["text"]):
                source += "-headlines"
            if source in _NEWS:
                record["label"] = "non-rumour"
            held_out = 1 if language in _ONE_SIDED else 0.15 if language in ("en", "zh") else 0.6
            if source not in _LEFT_OUT:
                record["split"] = part_of(
                    post["id"], 0.25 if source in ("news", "keywords-headlines") else held_out
                )
            elif language == "en":  # half of it served to choose the English reader and its false-alarm rate
                record["split"] = part_of(post["id"], 1)
            yield f"{platform}-{source}", record

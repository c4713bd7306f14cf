"""Finds the fact-checks in JSON: schema.org's ClaimReview, the Fact Check Tools API's, or plain."""

import re
from collections.abc import Iterator
from typing import Any

from rumorwatch.core.records.tables import plain
from rumorwatch.worker.known_claims.ratings import is_rated_true

SPELLINGS = {
    "id": ["id", "claim_id", "vclaim_id", "fact_check_id", "identifier"],
    "claim": ["claim", "claim_text", "claim_reviewed", "vclaim", "statement", "text"],
    "title": ["title", "headline"],
    "rating": ["rating", "textual_rating", "verdict", "ruling", "label"],
    "url": ["url", "link", "review_url"],
    "date": ["date", "review_date", "date_published", "published"],
}
_PLAIN_SPELLINGS = {field: list(map(plain, names)) for field, names in SPELLINGS.items()}
_VOCABULARY = re.compile(r"^(?:schema:|https?://schema\.org/)")

Fields = dict[str, Any]


def checks_in(document: Any, is_listed: bool = True) -> Iterator[Fields]:
    """By the names of `SPELLINGS`, and perhaps `is_true`. Only a plain record is sure to have the key "id".

    A review may stand at any depth: in a list, an @graph, a DataFeed or an article.
    """
    if isinstance(document, list):
        for each in document:
            yield from checks_in(each, is_listed)
    elif isinstance(document, dict):
        node = {_VOCABULARY.sub("", key): value for key, value in document.items()}
        if "claimReviewed" in node or "ClaimReview" in str(node.get("@type")):
            yield _from_review(node)
        elif "claimReviewMarkups" in node:
            page = {"url": node.get("pageUrl"), "datePublished": node.get("publishDate")}
            yield from (_from_review(page | markup) for markup in _objects(node["claimReviewMarkups"]))
        elif "claimReview" in node and "text" in node:
            yield from (_from_search(node, review) for review in _objects(node["claimReview"]) or [{}])
        elif is_listed and "@type" not in node and isinstance((fields := _from_record(node))["claim"], str):
            yield fields
        else:
            count = 0
            for key, value in node.items():
                for found in checks_in(value, is_listed and key in ("claims", "data", "items", "results")):
                    count += 1
                    yield found
            if is_listed and not count and "id" in node:
                yield _from_record(node)  # it lacks a claim, which its reader must hear of


def _from_record(node: Fields) -> Fields:
    cells = {plain(key): value for key, value in node.items()}
    fields = {
        field: next((cells[name] for name in names if name in cells), None)
        for field, names in _PLAIN_SPELLINGS.items()
    }
    return fields | _rating(fields["rating"]) if isinstance(fields["rating"], dict) else fields


def _from_search(claim: Fields, review: Fields) -> Fields:
    return {
        "claim": claim["text"],
        "title": review.get("title"),
        "rating": review.get("textualRating"),
        "url": review.get("url"),
        "date": review.get("reviewDate") or claim.get("claimDate"),
    }


def _from_review(node: Fields) -> Fields:
    item = next(iter(_objects(node.get("itemReviewed"))), {})
    fields = {
        "claim": _value(node.get("claimReviewed")) or _value(item.get("text")),
        "title": _value(node.get("headline") or node.get("name")),
        "url": _value(node.get("url")),
        "date": _value(node.get("datePublished") or node.get("dateCreated")),
    }
    own_id = _value(node.get("identifier") or node.get("id") or node.get("@id"))
    # An id such as "#review" or "_:b0" holds only within its document.
    if own_id and not str(own_id).startswith(("#", "_:")):
        fields["own_id"] = own_id
    rating = node.get("reviewRating") or node.get("rating")
    return fields | (_rating(found[0]) if (found := _objects(rating)) else {"rating": _value(rating)})


def _rating(node: Fields) -> Fields:
    rating = {_VOCABULARY.sub("", key): _value(value) for key, value in node.items()}
    words = rating.get("alternateName") or rating.get("textualRating") or rating.get("name")
    value, worst, best = (_number(rating.get(key)) for key in ("ratingValue", "worstRating", "bestRating"))
    if value is None:  # some publishers put their words there
        return {"rating": words or rating.get("ratingValue")}
    worst, best = 1 if worst is None else worst, 5 if best is None else best
    is_true = is_rated_true(str(words or ""), value, worst, best)
    return {"rating": words or (f"{value:g}/{best:g}" if value >= 0 else None), "is_true": is_true}


def _objects(value: Any) -> list[Fields]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _value(value: Any) -> Any:
    """JSON-LD may wrap any value in a list, or in an object with its language."""
    if isinstance(value, list):
        return _value(value[0]) if value else None
    if isinstance(value, dict):
        return _value(next((value[key] for key in ("@value", "value", "text", "@id") if key in value), None))
    return value


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None

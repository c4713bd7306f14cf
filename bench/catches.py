"""What the bundled models catch, and what they flag in error, on posts that they never learnt from.

    python -m bench.catches CORPUS [--part validation] [--model M] [--errors FILE]

CORPUS is the folder that `python -m scripts.corpus` writes. It prints the first tables of docs/results.md.
"""

import argparse
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec.structs import replace as replace_fields

from bench.results import print_row
from rumorwatch.core.scoring.catalogue import Catalogue, open_catalogue
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.odds import to_log_odds
from rumorwatch.core.session import Session
from rumorwatch.replay.archive import Event, posts_until
from rumorwatch.replay.measuring.scoring import Result, score_to_the_end
from rumorwatch.replay.readers import read_archive

DEADLINE_S = 7200
TOPICS = {
    "Muslims": r"muslims?|islam\w*|mosques?",
    "Jews": r"jews?|jewish|synagogues?",
    "Christians": r"christians?|catholics?|church",
    "Black people": r"black (?:people|wom[ae]n|m[ae]n|folks|americans?|community)|african americans?",
    "Asians": r"asians?|chinese|indians?",
    "Latinos": r"latin[oax]s?|hispanics?|mexicans?",
    "Democrats": r"democrats?|dems|liberals?",
    "Republicans": r"republicans?|gop|conservatives?",
}
_RATES = (0.005, 0.02)
_LEAST_EVENTS = 50
_SHOWN_ERRORS = 50


def held_out_events(corpus: Path, part: str) -> list[Event]:
    events = []
    for path in sorted([*corpus.glob("roots/*"), *corpus.glob("left-out/*"), corpus / "threads/ced.jsonl"]):
        own = (event for event in read_archive(path).events if event.split == part)
        events += [replace(event, source=path.stem, posts=posts_until(event, DEADLINE_S)) for event in own]
    return events


def lone(events: Sequence[Event]) -> list[Event]:
    return [replace(event, posts=event.posts[:1]) for event in events]


def alerted(results: Sequence[Result]) -> str:
    return f"{np.mean([each.alert_after_s is not None for each in results]):.2%}"


def print_sources(results: list[Result], catalogue: Catalogue) -> None:
    by_root = {each.event.id: each for each in score_to_the_end(lone([r.event for r in results]), catalogue)}
    session = Session(catalogue)
    list(session.feed([each.event.posts[0] for each in results]))
    passed = {
        id_: bool(state.score and state.score.sums.passed_screen) for id_, state, _ in session.results()
    }
    groups = defaultdict(list)
    for each in results:
        groups[each.language, each.event.source, bool(each.event.is_rumour)].append(each)
    print_row("language", "source", "rumours", "events", "alerted", "by the root alone", "passed the screen")
    for key, own in sorted(groups.items()):
        if len(own) >= _LEAST_EVENTS:
            screened = f"{np.mean([passed[each.event.id] for each in own]):.1%}"
            print_row(
                *key, len(own), alerted(own), alerted([by_root[each.event.id] for each in own]), screened
            )


def print_topics(results: list[Result]) -> None:
    ordinary = [each for each in results if each.event.is_rumour is None and each.language == "en"]
    print_row("ordinary English posts that name", "events", "alerted")
    print_row("anything", len(ordinary), alerted(ordinary))
    for topic, words in TOPICS.items():
        names = re.compile(rf"\b(?:{words})\b", re.IGNORECASE).search
        own = [each for each in ordinary if names(each.event.posts[0].text)]
        print_row(topic, len(own), alerted(own))


def print_trade_offs(results: list[Result], language: str) -> None:
    """With the threshold that lets through so many of the ordinary posts, whatever news then does."""
    own = [each for each in results if each.language == language]
    ordinary = [each.peak_log_odds for each in own if each.event.is_rumour is None]
    thresholds, peaks = np.quantile(ordinary, [1 - rate for rate in _RATES]), defaultdict(list)
    for each in (each for each in own if each.event.is_rumour is not None):
        peaks[each.event.source, each.event.is_rumour].append(each.peak_log_odds)
    print_row(language, "rumours", *(f"at {rate:.1%} of ordinary posts" for rate in _RATES))
    for key, scores in sorted(peaks.items()):
        if len(scores) >= _LEAST_EVENTS:
            print_row(*key, *(f"{np.mean(np.array(scores) > least):.1%}" for least in thresholds))


def print_ablations(results: list[Result], model: Model) -> None:
    """Each variant's threshold lets through no more ordinary posts or news than the whole model does."""
    plan, own = model.card.close_reading, [each for each in results if each.model == model.version]
    assert plan
    events = lone([each.event for each in own])
    labels = [event.is_rumour for event in events]
    is_rumour, is_news, is_ordinary = (
        np.array([each is side for each in labels]) for side in (True, False, None)
    )

    def peaks(**changes: object) -> np.ndarray:
        variant = model.with_card(replace_fields(model.card, close_reading=replace_fields(plan, **changes)))
        return np.array([each.peak_log_odds for each in score_to_the_end(events, Catalogue([variant], 1.0))])

    whole = peaks()
    passing = whole >= to_log_odds(model.card.threshold)
    variants = {
        "the whole model": whole,
        "the screen alone": peaks(reader_weight=0, screen_weight=1, offset=0),
    }
    variants["the reader, on what passes the screen"] = peaks(reader_weight=1, screen_weight=0, offset=10)
    print_row(f"{model.card.name}, lone roots", "rumours alerted")
    for name, scores in variants.items():
        least = max(np.sort(scores[side])[-1 - passing[side].sum()] for side in (is_news, is_ordinary))
        print_row(name, f"{np.mean(scores[is_rumour] > least):.1%}")
    assert model.close_reader
    texts = [event.posts[0].text for event in events if event.is_rumour]
    unscreened = np.array([model.close_reader.read(text).log_odds for text in texts])
    kept = passing[is_rumour].sum() / (unscreened >= to_log_odds(model.card.threshold)).sum()
    print_row("of the rumours that would alert if all were read, the screen keeps", f"{kept:.1%}")


def write_errors(results: list[Result], path: Path) -> None:
    scored = sorted(
        (each for each in results if math.isfinite(each.peak_log_odds)), key=lambda r: -r.peak_log_odds
    )
    false_alarms = [each for each in scored if not each.event.is_rumour][:_SHOWN_ERRORS]
    misses = [each for each in scored if each.event.is_rumour][-_SHOWN_ERRORS:]
    lines = (
        f"{r.peak_log_odds:.1f} {r.event.source} {r.event.posts[0].text[:200]!r}\n"
        for r in false_alarms + misses
    )
    path.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=("test", "validation"), default="test")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--errors", type=Path, help="write the surest false alarms and the worst misses here")
    args = parser.parse_args()
    catalogue = open_catalogue(args.model)
    results = score_to_the_end(held_out_events(args.corpus, args.part), catalogue)
    print_sources(results, catalogue)
    if args.errors:
        write_errors(results, args.errors)
    if "en" in catalogue.by_language:
        print_topics(results)
    for model, _ in catalogue.detectors:
        if len(model.card.languages) == 1:
            print_trade_offs(results, *model.card.languages)
            print_ablations(results, model)


if __name__ == "__main__":
    main()

"""Scales the reader and the screen to log-odds, and sets the thresholds, on roots held out from both."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from rumorwatch.core.scoring.card import CloseReading
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.encoder import TextEncoder
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.odds import to_confidence, to_log_odds
from rumorwatch.core.scoring.reader import Reader
from rumorwatch.core.text.language import UNDETERMINED
from rumorwatch.replay.archive import Event
from rumorwatch.replay.measuring.scoring import score_to_the_end
from rumorwatch.replay.threshold import threshold_for_rate
from rumorwatch.replay.training.roots import Kind, RootText, are_rumours, source_weights

_READ_SHARE = 0.09  # of ordinary roots
_LEAST_ROOTS = 50  # in one language, to set a cut or a threshold of its own
# With fewer ordinary roots in a language, n-grams learn their topics, and may only choose what is read.
_TRUSTED_ORDINARY = 10_000
# Of the reader's weight. A fit gives the screen more, but it is wild on short texts.
_SCREEN_PART = 0.75
_REPORT_ALLOWANCE = 2  # each source of news may alert this many times as often as ordinary traffic
_LEAST_REPORT_RATE = 0.008  # under this, a handful of news posts would set the threshold
_UNMEASURED_MARGIN = 1.0  # in log-odds, for a language with too few ordinary roots


def blend(
    roots: Sequence[RootText], encoder: TextEncoder, reader: Reader, plan: CloseReading, languages: list[str]
) -> CloseReading:
    """The plan with its cuts and weights."""
    learnt = Counter((root.language, root.kind) for root in roots if not root.validates)
    roots = [root for root in roots if root.validates]

    def screen(texts: list[str]) -> list[float]:
        return [float(each) + plan.screen_bias for each in encoder.encode(texts)[:, plan.screen_column]]

    cuts = {UNDETERMINED: 0.0} if UNDETERMINED in languages else {}
    for language in languages:
        ordinary = [
            r.event.posts[0].text for r in roots if r.language == language and r.kind == Kind.ORDINARY
        ]
        if min(learnt[language, Kind.RUMOUR], len(ordinary)) >= _LEAST_ROOTS:
            cuts[language] = round(float(np.quantile(screen(ordinary), 1 - _READ_SHARE)), 4)

    screens = screen([root.wording for root in roots])
    is_read = [own >= cuts.get(root.language, -math.inf) for root, own in zip(roots, screens, strict=True)]
    if len(set(compress(are_rumours(roots), is_read))) < 2:
        is_read = [True] * len(roots)
    is_trusted = all(learnt[language, Kind.ORDINARY] >= _TRUSTED_ORDINARY for language in languages)
    part = _SCREEN_PART * is_trusted
    scores = [
        [reader.read(root.wording).rumour_log_odds + part * own]
        for root, own in compress(zip(roots, screens, strict=True), is_read)
    ]
    fit = LogisticRegression().fit(scores, are_rumours(roots)[is_read], source_weights(roots)[is_read])
    scale, offset = round(float(fit.coef_[0, 0]), 4), round(float(fit.intercept_[0]), 4)
    weights = {"reader_weight": scale, "screen_weight": round(part * scale, 4), "offset": offset}
    return replace(plan, screen_cuts=cuts, **weights)


def with_thresholds(model: Model, roots: Sequence[RootText]) -> Model:
    """The false-alarm rate must hold in each language, and over all those that it learnt."""
    rate = model.card.false_alarm_rate or 0.0
    report_rate = max(_REPORT_ALLOWANCE * rate, _LEAST_REPORT_RATE)
    events = [Event(str(n), [replace(r.event.posts[0], event_id=str(n))]) for n, r in enumerate(roots)]
    peaks = defaultdict[tuple[str, Kind], list[float]](list)
    news = defaultdict[tuple[str, str], list[float]](list)
    for root, result in zip(roots, score_to_the_end(events, Catalogue([model], 1.0)), strict=True):
        peaks[root.language, root.kind].append(result.peak_log_odds)
        if root.kind == Kind.REPORT:
            news[root.language, root.source].append(result.peak_log_odds)

    def pooled(kind: Kind, languages: Iterable[str] = model.card.languages) -> list[float]:
        return [peak for language in languages for peak in peaks.get((language, kind), [])]

    assert model.card.close_reading
    learnt = pooled(Kind.ORDINARY, model.card.close_reading.screen_cuts)
    least = max(threshold_for_rate(learnt or pooled(Kind.ORDINARY) or pooled(Kind.REPORT), rate), 0.5)
    thresholds = {}
    for language in model.card.languages:
        ordinary = peaks.get((language, Kind.ORDINARY), [])
        own = [least, threshold_for_rate(ordinary, rate)] if len(ordinary) >= _LEAST_ROOTS else []
        for (its_language, _), reports in news.items():
            if own and its_language == language and len(reports) * rate >= 1:
                own.append(threshold_for_rate(reports, report_rate))
        thresholds[language] = max(own or [round(to_confidence(to_log_odds(least) + _UNMEASURED_MARGIN), 6)])

    def alerting(kind: Kind) -> float:
        reaching = sum(
            peak >= to_log_odds(thresholds[language])
            for (language, own_kind), own in peaks.items()
            for peak in own * (own_kind == kind)
        )
        return round(reaching / max(len(pooled(kind)), 1), 4)

    figures = {"recall": alerting(Kind.RUMOUR), "ordinary_alarm_rate": alerting(Kind.ORDINARY)}
    figures |= {"false_alarm_rate": alerting(Kind.REPORT)} if pooled(Kind.REPORT) else {}
    lowest = min(thresholds.values())
    own_thresholds = thresholds if len(thresholds) > 1 else {}
    model.card = replace(model.card, threshold=lowest, thresholds=own_thresholds, validation=figures)
    return model

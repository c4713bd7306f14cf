"""The baselines: TF-IDF with logistic regression, over character n-grams and over words.

The root and the replies are separate blocks, and each deadline has a classifier of its own. They read the
raw text, links and numbers included, and share no code with the models that they are compared to.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from rumorwatch.core.text.language import language_of
from rumorwatch.core.text.normalising import MAX_READ_CHARS
from rumorwatch.replay.archive import Event
from rumorwatch.replay.measuring.scoring import DEADLINES_S, Result, posts_by
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.splits import Part

DEADLINES = ("root", "15m", "2h", "end")
_COLUMNS = 2**21
_STRENGTH, _STANCE_STRENGTH = 10, 0.5

Counter = Callable[[Sequence[str]], sparse.csr_matrix]
Sides = tuple[sparse.csr_matrix, sparse.csr_matrix]  # to train on, and to test on


def score_baselines(parts: Sequence[Part]) -> dict[str, list[Result]]:
    """For each baseline, the results of the parts' test events, end to end."""
    events = list({event.id: event for part in parts for event in (*part.train, *part.test)}.values())
    chinese = np.mean([language_of(event.posts[0]) == "zh" for event in events[:1000]]) > 0.5
    words = HashingVectorizer(
        n_features=_COLUMNS, alternate_sign=False, norm=None, dtype=np.float32
    ).transform
    counters: dict[str, tuple[Counter, Counter]] = {
        "characters": (
            partial(_character_counts, lengths=(1, 2, 3) if chinese else (2, 3, 4)),
            partial(_character_counts, lengths=(1, 2, 3, 4)),  # a lone "?" tells much about stance
        ),
        "words": (words, words),
    }
    scored = {}
    for name, (count, count_for_stance) in with_progress(counters.items(), "Baselines"):
        results = [[Result(event) for event in part.test] for part in parts]
        _detect(events, parts, results, count)
        for part, own in zip(parts, results, strict=True):
            _label_stances(part, own, count_for_stance)
        scored[name] = [result for own in results for result in own]
    return scored


def _detect(events: list[Event], parts: Sequence[Part], results: list[list[Result]], count: Counter) -> None:
    trains = [[event for event in part.train if event.is_rumour is not None] for part in parts]
    if any(len({event.is_rumour for event in train}) < 2 for train in trains):
        return
    row_of = {event.id: row for row, event in enumerate(events)}
    # What each deadline adds to the one before, so that every post is counted once.
    cuts = [[0, *(posts_by(event, DEADLINES_S[deadline]) for deadline in DEADLINES)] for event in events]
    roots, *added = (
        count(
            [
                "\n".join(post.text[:MAX_READ_CHARS] for post in e.posts[own[at] : own[at + 1]])
                for e, own in zip(events, cuts, strict=True)
            ]
        )
        for at in range(len(DEADLINES))
    )
    rows = [
        ([row_of[event.id] for event in train], [row_of[event.id] for event in part.test])
        for train, part in zip(trains, parts, strict=True)
    ]
    root_blocks = list(_weigh(roots, rows))
    for deadline, replies in zip(DEADLINES, accumulate(added, initial=roots * 0), strict=True):
        for train, own, *blocks in zip(trains, results, root_blocks, _weigh(replies, rows), strict=True):
            train_matrix, test_matrix = _side_by_side(blocks)
            classifier = _fit(_classifier(_STRENGTH), train_matrix, [event.is_rumour for event in train])
            for result, log_odds in zip(own, classifier.decision_function(test_matrix).tolist(), strict=True):
                result.log_odds[deadline] = log_odds


def _label_stances(part: Part, results: list[Result], count: Counter) -> None:
    train, test = ([(e, post) for e in side for post in e.posts if post.id in e.stances] for side in part)
    truth = [event.stances[post.id] for event, post in train]
    if not test or len(set(truth)) < 2:
        return
    counts = count([f" {post.text[:MAX_READ_CHARS]} " for _, post in train + test])
    is_root = np.array([post is event.posts[0] for event, post in train + test], np.float32)
    rows = [(range(len(train)), range(len(train), len(is_root)))]
    blocks = [next(_weigh(block, rows)) for block in (counts, sparse.csr_matrix(is_root[:, None]))]
    train_matrix, test_matrix = _side_by_side(blocks)
    classifier = _fit(OneVsRestClassifier(_classifier(_STANCE_STRENGTH)), train_matrix, truth)
    result_of = {result.event.id: result for result in results}
    for (event, post), stance in zip(test, classifier.predict(test_matrix).tolist(), strict=True):
        result_of[event.id].stances[post.id] = stance


def _classifier(strength: float) -> LogisticRegression:
    return LogisticRegression(
        C=strength, class_weight="balanced", solver="liblinear", dual=True, tol=0.01, random_state=0
    )


def _fit(
    classifier: LogisticRegression, matrix: sparse.csr_matrix, truth: Sequence[object]
) -> LogisticRegression:
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        return classifier.fit(matrix, truth)


def _weigh(counts: sparse.csr_matrix, rows: Sequence[tuple[Sequence[int], Sequence[int]]]) -> Iterator[Sides]:
    """For each part's training and test rows. Only the first decide the vocabulary and the weights."""
    counts.eliminate_zeros()
    if len(rows) > 1:  # drop once what every part would drop
        counts = counts[:, np.r_[True, counts.getnnz(axis=0)[1:] >= 2]]
    for train_rows, test_rows in rows:
        train = counts[train_rows]
        kept = np.r_[0, np.flatnonzero(train.getnnz(axis=0) >= 2)]  # never none
        train, test = train[:, kept], counts[test_rows][:, kept]
        weighting = TfidfTransformer(sublinear_tf=True).fit(train)
        yield weighting.transform(train, copy=False), weighting.transform(test, copy=False)


def _side_by_side(blocks: Sequence[Sides]) -> Sides:
    train, test = (sparse.hstack(side, format="csr") for side in zip(*blocks, strict=True))
    return train, test


def _character_counts(texts: Sequence[str], lengths: Sequence[int]) -> sparse.csr_matrix:
    """As `HashingVectorizer(analyzer="char")`, whose loop in Python takes minutes on a million posts."""
    columns, counts = [], []
    for text in texts:
        chars = np.frombuffer(text.lower().encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
        hashes, wanted = np.zeros(len(chars) + 1, np.uint64), []
        for length in range(1, max(lengths) + 1):
            hashes = (hashes[:-1] + chars[length - 1 :] + 1) * 0x9E3779B97F4A7C15
            if length in lengths:
                wanted.append(hashes >> 32)
        own_columns, own_counts = np.unique(
            (np.concatenate(wanted) % _COLUMNS).astype(np.int32), return_counts=True
        )
        columns.append(own_columns)
        counts.append(own_counts.astype(np.float32))
    offsets = np.cumsum([0, *map(len, columns)])
    return sparse.csr_matrix(
        (np.concatenate(counts), np.concatenate(columns), offsets), (len(texts), _COLUMNS)
    )

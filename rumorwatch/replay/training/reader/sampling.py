"""Chooses what the reader is shown. Most ordinary posts are easy, so it mostly sees the hard ones."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.scoring.wording import root_wording, sentences_of
from rumorwatch.replay.training.roots import Kind, RootText, are_rumours, fit_ngrams, source_weights
from rumorwatch.replay.training.vocabulary import choose_vocabulary, tf_idf

_RUMOUR_SHARE = 0.28
_REPORT_WEIGHT = 1.8  # news is what is hardest to tell from a rumour
_MOST_SHOWINGS = 3  # of one post
_HARD_SHARE = 0.6  # of a source's other posts: those that n-grams take most for rumours
_CROPPED_SHARE = 0.3


def choose_lessons(roots: Sequence[RootText], count: int, seed: int) -> list[tuple[str, Kind]]:
    """At most `count` wordings, in which no language is a sign of a rumour."""
    rng, difficulty = random.Random(seed), _difficulty(roots)
    groups = defaultdict(list)
    for row, root in enumerate(roots):
        groups[root.source, root.language, root.kind].append(row)
    sizes = {key: len(rows) for key, rows in groups.items()}
    others = _quotas({k: n for k, n in sizes.items() if k[2] != Kind.RUMOUR}, count * (1 - _RUMOUR_SHARE))
    rumours = _quotas({k: n for k, n in sizes.items() if k[2] == Kind.RUMOUR}, count * _RUMOUR_SHARE)
    allowed, wanted = Counter[str](), Counter[str]()
    for totals, quotas in ((allowed, others), (wanted, rumours)):
        for (_, language, _), quota in quotas.items():
            totals[language] += quota
    rumours = {k: int(n * min(1, 0.7 * allowed[k[1]] / max(wanted[k[1]], 1))) for k, n in rumours.items()}

    chosen = []
    for key, quota in (others | rumours).items():
        rows = groups[key]
        hard = 0 if key[2] == Kind.RUMOUR else min(int(_HARD_SHARE * quota), len(rows) // 3)
        chosen += sorted(rows, key=lambda row: -difficulty[row])[:hard]
        rounds, rest = divmod(quota - hard, len(rows))
        chosen += rows * rounds + rng.sample(rows, rest)
    return [(_cropped(roots[row], rng), roots[row].kind) for row in chosen]


def _quotas(sizes: dict[tuple[str, str, Kind], int], total: float) -> dict[tuple[str, str, Kind], int]:
    """By the square root of each group's size. Small languages get less, as they are soon learnt by heart."""
    shares = {
        key: size**0.5 * (_REPORT_WEIGHT if key[2] == Kind.REPORT else 1) for key, size in sizes.items()
    }
    scale = total / sum(shares.values())
    by_language = Counter[str]()
    for (_, language, _), size in sizes.items():
        by_language[language] += size
    large = {language for language, size in by_language.items() if size >= by_language.total() / 10}
    return {
        key: min(int(scale * shares[key]), size * (_MOST_SHOWINGS if key[1] in large else 1))
        for key, size in sizes.items()
    }


def _difficulty(roots: Sequence[RootText]) -> Floats:
    """Each root's score from n-grams that learnt from the other half."""
    texts = [root.wording for root in roots]
    matrix = tf_idf(choose_vocabulary([[text] for text in texts], None), texts)
    positive, weights = are_rumours(roots), source_weights(roots)
    scores = np.zeros(len(roots))
    for own, other in ((slice(0, None, 2), slice(1, None, 2)), (slice(1, None, 2), slice(0, None, 2))):
        scores[own] = matrix[own] @ fit_ngrams(matrix[other], positive[other], weights[other])[:-1]
    return scores


def _cropped(root: RootText, rng: random.Random) -> str:
    """Now and then only the first sentences, so that length is no sign of a source."""
    text = root.event.posts[0].text
    if (sentences := len(sentences_of(text))) < 2 or rng.random() > _CROPPED_SHARE:
        return root.wording
    start = root_wording(text, rng.randrange(1, sentences))
    return start if root.kind != Kind.RUMOUR or len(start.encode()) > 60 else root.wording

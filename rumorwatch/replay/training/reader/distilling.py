"""Has a larger reader, the teacher, say what a smaller one should learn from each post."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.reader import Reader
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.roots import Kind

_LABEL_SHARE = 0.25  # of a target; the rest is the teacher's, which sees through many wrong labels


class Lesson(NamedTuple):
    wording: str
    kind: Kind | None  # None if only the teacher can say
    is_taught: bool = True  # by the teacher, if there is one


class Targets(NamedTuple):
    chances: NDArray[np.float32]
    hints: NDArray[np.float32] | None  # as `fine_tune` takes them


def targets_of(passes: Sequence[Sequence[Lesson]], teacher: Reader | None) -> list[Targets]:
    """For each pass. The teacher reads each wording once."""
    if not teacher:
        return [Targets(_labels(lessons), None) for lessons in passes]
    if len(teacher.network.outputs("a")) < 2:
        raise UserError(f"the reader in {teacher.folder} gives no vectors; make a teacher with train-reader")
    taught = list(dict.fromkeys(each.wording for lessons in passes for each in lessons if each.is_taught))
    answers = [teacher.network.outputs(wording) for wording in with_progress(taught, "Asking the teacher")]
    logits, vectors = (np.array(column) for column in zip(*answers, strict=True))
    vectors -= vectors.mean(axis=0)
    vectors /= vectors.std()
    row_of = {wording: row for row, wording in enumerate(taught)}

    targets = []
    for lessons in passes:
        rows = [row_of.get(each.wording, 0) for each in lessons]
        is_taught = np.array([[each.is_taught] for each in lessons])
        chances = _LABEL_SHARE * _labels(lessons) + (1 - _LABEL_SHARE) * softmax(logits[rows], 1) * is_taught
        targets.append(Targets(chances / chances.sum(axis=1, keepdims=True), vectors[rows] * is_taught))
    return targets


def _labels(lessons: Sequence[Lesson]) -> NDArray[np.float32]:
    return np.array([[each.kind == kind for kind in Kind] for each in lessons], np.float32)

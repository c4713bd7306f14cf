"""A trained model: the encoder and both networks, run together on a batch."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from rumorwatch.core.records.columns import rows_as_bytes
from rumorwatch.core.scoring.accumulating import NO_STANCE, Scores
from rumorwatch.core.scoring.aim import aim_terms
from rumorwatch.core.scoring.backend import NUMPY, Weights
from rumorwatch.core.scoring.card import Card
from rumorwatch.core.scoring.close_reading import CloseReader
from rumorwatch.core.scoring.dispute import doubts_in
from rumorwatch.core.scoring.encoder import Tensors, TextEncoder
from rumorwatch.core.scoring.features import Frame, Run, build_frame, posts_of
from rumorwatch.core.scoring.halves import from_halves, to_halves
from rumorwatch.core.scoring.reader import Reader
from rumorwatch.core.scoring.stance import stance_logits
from rumorwatch.core.scoring.stance_inputs import stance_inputs
from rumorwatch.core.state.score_state import LAST_HOUR, ScoreState, Sums
from rumorwatch.core.state.stored_posts import PULL
from rumorwatch.core.text.normalising import readable_texts


class Readings(NamedTuple):
    """What the model makes of some runs."""

    frame: Frame
    scores: Scores
    memories: list[bytes]  # of the LSTM, for each post
    score_states: list[ScoreState]  # of each run: moved on in all but the sums, which are for `accumulate`


class Model:
    """The networks run in float64 and their results are rounded to float32.

    The order of a matrix product's sums varies with the batch size and the processor. The rounding hides
    that, which is what makes alerts independent of batching.
    """

    def __init__(
        self,
        card: Card,
        encoder: TextEncoder,
        aim: Weights,
        stance: Weights | None,
        reader: Reader | None = None,
    ) -> None:
        self.card, self.encoder, self.reader = card, encoder, reader
        self.close_reader = None
        self.aim, self.stance = _as_served(aim), _as_served(stance or {})  # empty: it gives no stances
        digest = hashlib.sha256()
        for name, tensor in sorted(self.tensors().items()):
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(tensor).data)
        if plan := card.close_reading:
            assert reader, "a model never scores without its reader"
            self.close_reader = CloseReader(plan, encoder, reader)
            digest.update(msgspec.json.encode(plan))
        self.version = f"{card.name}-{digest.hexdigest()[:12]}"
        self._blank = ScoreState(self.version, Sums(float(self.aim["bias"])).packed(), bool(self.stance))

    def with_card(self, card: Card) -> "Model":
        return Model(card, self.encoder, self.aim, self.stance, self.reader)

    def tensors(self) -> Tensors:
        tensors = {f"encoder.{name}": tensor for name, tensor in self.encoder.tensors().items()}
        for part, weights in (("aim", self.aim), ("stance", self.stance)):
            tensors |= {f"{part}.{name}": each.astype(np.float32) for name, each in weights.items()}
        return tensors

    def new_score_state(self) -> ScoreState:
        return self._blank

    def read(self, runs: Sequence[Run]) -> Readings:
        """Changes nothing that it is given."""
        posts = posts_of(runs)
        texts = readable_texts(posts.text)
        frame = build_frame(runs, posts, texts, self.encoder.encode(texts))
        shape, vectors = self.card.architecture, from_halves(frame.vectors)
        terms = aim_terms(
            NUMPY, self.aim, vectors, from_halves(frame.neighbours.roots), frame.run_of, frame.age_h
        )
        counted = frame.counted | (shape.profile == "paper")  # as published, repeats count too
        pulls = np.empty(len(vectors), PULL)
        pulls["hour"] = np.minimum(frame.age_h, LAST_HOUR)
        pulls["weight"], pulls["value"] = terms.weights * counted, terms.values

        stances, memories = np.full(len(vectors), NO_STANCE), [b""] * len(vectors)
        if self.stance:
            logits, memory = stance_logits(NUMPY, self.stance, stance_inputs(shape, frame))
            stances, memories = logits.astype(np.float32).argmax(axis=1), rows_as_bytes(to_halves(memory))

        root_terms = terms.root_terms.astype(np.float32)
        passed, doubts = np.zeros(len(runs), bool), np.zeros(len(vectors))
        if reader := self.close_reader:
            passed = reader.screen(frame, root_terms.astype(np.float64))
            doubts = doubts_in(frame, vectors[:, reader.plan.doubt_column] + reader.plan.doubt_bias)
        followers, run_of = frame.followers.astype(np.int64), frame.run_of
        scores = Scores(
            posts.id, pulls, root_terms[run_of], stances, followers, frame.authors, passed[run_of], doubts
        )
        moved_on = [
            replace(
                run.score, vectors=kept, recent=recent, root_memory=run.score.root_memory or memories[first]
            )
            for run, kept, recent, first in zip(
                runs, frame.neighbours.kept, frame.recent, frame.starts.tolist(), strict=True
            )
        ]
        return Readings(frame, scores, memories, moved_on)


def _as_served(weights: Weights) -> dict[str, np.ndarray]:
    """Rounded as they are stored, so that saving changes nothing."""
    return {
        name: np.asarray(each, np.float32).astype(np.float64, order="C") for name, each in weights.items()
    }

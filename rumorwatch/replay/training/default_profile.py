"""The default profile: an n-gram table learnt out of fold, under the bounded AIM and the stance network."""

from collections.abc import Sequence

import numpy as np

from rumorwatch.core.scoring.card import Architecture
from rumorwatch.core.scoring.model import Model
from rumorwatch.replay.training.chatter import Chatter, make_chatter
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.detector import SAMPLED_POSTS, train_detector, untrained_detector
from rumorwatch.replay.training.examples import encode_examples
from rumorwatch.replay.training.labeller import train_labeller
from rumorwatch.replay.training.lexicon import learn_encoders
from rumorwatch.replay.training.networks import model_of
from rumorwatch.replay.training.prefixes import cut_threads
from rumorwatch.replay.training.recipe import Recipe
from rumorwatch.replay.training.teacher import Lessons

_AIM_UNITS = 16


class DefaultProfile:
    def __init__(
        self, corpus: Corpus, recipe: Recipe, lessons: Lessons | None, screened: Sequence[str] = ()
    ) -> None:
        """`screened` has the roots that a screen will learn from. AIM then learns from replies alone."""
        chatter = Chatter([], np.zeros(0, np.int64)) if screened else make_chatter(corpus, recipe.seed)
        other_texts = screened or [event.posts[0].text for event in corpus.background]
        encoders = learn_encoders(corpus, chatter, recipe.word_vectors, lessons, recipe.seed, other_texts)
        self._chatter_weight, self._replies_only = chatter.weight, bool(screened)
        shape = Architecture(
            encoder=encoders.final.kind, aim_units=_AIM_UNITS, stance_from=encoders.stance_from
        )
        self.examples = encode_examples(corpus.events, corpus.folds, encoders.by_fold)
        self.small_talk = encode_examples(chatter.events, chatter.folds, encoders.by_fold)
        self._threads = cut_threads(self.examples, SAMPLED_POSTS)
        self._lone_posts = cut_threads(self.small_talk)
        self._encoders, self._cases, self._card = (
            encoders,
            corpus.independent_cases,
            recipe.card(corpus, shape),
        )

    def train_without(self, fold: int | None) -> Model:
        encoder = self._encoders.final if fold is None else self._encoders.by_fold[fold]
        shape, seed = self._card.architecture, self._card.seed
        if threads := [each for each in self._threads if each.fold != fold]:
            lone_posts = [each for each in self._lone_posts if each.fold != fold]
            aim = train_detector(
                threads, lone_posts, self._chatter_weight, self._cases, shape, seed, self._replies_only
            )
        else:
            aim = untrained_detector(encoder.dim, shape)
        stance = train_labeller([each for each in self.examples if each.fold != fold], shape, seed)
        return model_of(self._card, encoder, aim, stance)

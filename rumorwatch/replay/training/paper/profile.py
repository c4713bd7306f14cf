"""The paper profile: gensim embeddings under the published AIM and the published stance network."""

import torch

from rumorwatch.core.scoring.card import Architecture
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.state.score_state import LAST_HOUR
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.detector import untrained_detector
from rumorwatch.replay.training.examples import Example, encode_examples
from rumorwatch.replay.training.labeller import Schedule, fit_labeller, stance_batches
from rumorwatch.replay.training.networks import StanceNet, model_of
from rumorwatch.replay.training.paper.detector import train_published_aim
from rumorwatch.replay.training.paper.embeddings import PARAGRAPH_DIM, learn_embeddings
from rumorwatch.replay.training.paper.hindsight import with_hindsight
from rumorwatch.replay.training.prefixes import cut_threads
from rumorwatch.replay.training.recipe import Recipe

SAMPLED_POSTS = 64
STANCE_SCHEDULE = Schedule(l2=3e-3)


class PaperProfile:
    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self.encoder = learn_embeddings(corpus.events, recipe.seed)
        self.encoder.remember(None)  # every text is read again for the threshold
        self.shape = Architecture(
            profile="paper",
            encoder=self.encoder.kind,
            aim_hidden=40,
            aim_hours=LAST_HOUR,
            stance_hidden=32,
            stance_filters=16,
            stance_from=PARAGRAPH_DIM,
        )
        self.card = recipe.card(corpus, self.shape)
        self.examples = encode_examples(
            corpus.events, corpus.folds, [self.encoder] * (corpus.folds.max() + 1)
        )
        self.small_talk: list[Example] = []
        self.threads = cut_threads(self.examples, SAMPLED_POSTS, repeats=True)

    def train_without(self, fold: int | None) -> Model:
        if threads := [each for each in self.threads if each.fold != fold]:
            aim = train_published_aim(threads, self.shape, self.card.seed)
        else:
            aim = untrained_detector(self.encoder.dim, self.shape)
        return model_of(self.card, self.encoder, aim, self.train_labeller(fold, self.card.seed))

    def train_labeller(self, without_fold: int | None, seed: int) -> StanceNet | None:
        """It learns each thread with hindsight, as published, and without, as a worker will see it."""
        examples = [each for each in self.examples if each.fold != without_fold]
        if not (live := stance_batches(examples, self.shape, seed)):
            return None
        torch.manual_seed(seed)
        net = StanceNet(self.encoder.dim, self.shape)
        return fit_labeller(net, [*map(with_hindsight, live), *live], STANCE_SCHEDULE)

"""The steps of training, in order."""

from msgspec.structs import replace

from rumorwatch.core.card import Architecture, Card
from rumorwatch.core.encoder import NgramEncoder, TextEncoder
from rumorwatch.core.model import Model
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.chatter import make_chatter
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.detector import cut_prefixes, train_detector
from rumorwatch.replay.training.examples import encode_examples
from rumorwatch.replay.training.labeller import train_labeller
from rumorwatch.replay.training.lexicon import learn_encoders
from rumorwatch.replay.training.validation import Fold, validate
from rumorwatch.replay.training.word_vectors import WordVectors


def train_model(
    corpus: Corpus,
    word_vectors: WordVectors | None,
    name: str,
    positive_label: str,
    false_alarm_rate: float,
    seed: int,
) -> Model:
    """Trains once without each fold, for the threshold and the validation figures, then once on all."""
    card = Card(
        name=name,
        languages=corpus.languages,
        positive_label=positive_label,
        threshold=1.0,
        false_alarm_rate=false_alarm_rate,
        architecture=Architecture(encoder=NgramEncoder.kind),
        trained_on=corpus.sources,
        word_vectors=word_vectors.source if word_vectors else None,
        seed=seed,
        validation={},
    )
    chatter = make_chatter(corpus, seed)
    encoder, fold_encoders = learn_encoders(corpus, chatter, word_vectors, seed)
    examples = encode_examples(corpus.events, corpus.folds, fold_encoders)
    small_talk = encode_examples(chatter.events, chatter.folds, fold_encoders)
    prefixes, small_talk_prefixes = cut_prefixes(examples), cut_prefixes(small_talk)

    def train_without(fold: int | None, encoder: TextEncoder, card: Card) -> Model:
        aim = train_detector(
            [each for each in prefixes if each.fold != fold],
            [each for each in small_talk_prefixes if each.fold != fold],
            corpus.independent_cases,
            card.architecture,
            seed,
        )
        stance = train_labeller([each for each in examples if each.fold != fold], card.architecture, seed)
        return Model(card, encoder, aim, stance)

    folds = [
        Fold(
            train_without(fold, fold_encoder, card),
            [each.event for each in examples if each.fold == fold],
            [each.event for each in small_talk if each.fold == fold],
        )
        for fold, fold_encoder in with_progress(list(enumerate(fold_encoders)), "Training on each fold")
    ]
    threshold, figures = validate(folds, false_alarm_rate)
    return train_without(None, encoder, replace(card, threshold=threshold, validation=figures))

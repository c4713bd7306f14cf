"""The steps of training, in order."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from rumorwatch.core.card import Architecture, Card
from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.encoder import NgramEncoder, TextEncoder
from rumorwatch.core.model import Model
from rumorwatch.core.policy import to_confidence
from rumorwatch.replay.measures import Result, alert_figures, detection_figures, score_events, stance_figures
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.detector import cut_prefixes, train_detector
from rumorwatch.replay.training.examples import encode_examples
from rumorwatch.replay.training.labeller import train_labeller
from rumorwatch.replay.training.lexicon import learn_encoders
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
    encoder, fold_encoders = learn_encoders(corpus, word_vectors, seed)
    examples = encode_examples(corpus.events, corpus.folds, fold_encoders)
    prefixes = cut_prefixes(examples)

    def train_without(fold: int | None, encoder: TextEncoder, card: Card) -> Model:
        kept = [event for event in prefixes if event.fold != fold]
        aim = train_detector(kept, corpus.independent_cases, card.architecture, seed)
        stance = train_labeller([each for each in examples if each.fold != fold], card.architecture, seed)
        return Model(card, encoder, aim, stance)

    folds = [
        (
            train_without(fold, fold_encoder, card),
            [example.event for example in examples if example.fold == fold],
        )
        for fold, fold_encoder in with_progress(list(enumerate(fold_encoders)), "Training on each fold")
    ]

    def validate(threshold: float, description: str) -> list[Result]:
        return [
            result
            for model, events in with_progress(folds, description)
            for result in score_events(events, Catalogue([model], threshold))
        ]

    threshold = choose_threshold(validate(1.0, "Choosing the threshold"), false_alarm_rate)
    results = validate(threshold, "Validating")
    figures = detection_figures(results) | alert_figures(results) | stance_figures(results)
    return train_without(None, encoder, replace(card, threshold=threshold, validation=figures))


def choose_threshold(results: Sequence[Result], false_alarm_rate: float) -> float:
    """Every rescore risks a false alarm, so this goes by the highest score that non-rumours reach."""
    peaks = sorted((r.peak_log_odds for r in results if r.event.is_rumour is False), reverse=True)
    highest_quiet = peaks[min(int(false_alarm_rate * len(peaks)), len(peaks) - 1)]
    # With few or easy non-rumours that can be low, but an alert should at least be likelier right than wrong.
    return min(max(math.floor(to_confidence(highest_quiet) * 10_000 + 1) / 10_000, 0.5), 1.0)

"""The choices that a user makes about training."""

from dataclasses import dataclass

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.card import Architecture, Card, Profile
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.pretrained import short_name
from rumorwatch.replay.training.teacher import Teacher
from rumorwatch.replay.training.word_vectors import WordVectors, load_word_vectors
from rumorwatch.settings.models import DEFAULT_FALSE_ALARM_RATE, RecipeSettings


@dataclass(frozen=True, slots=True)
class Recipe:
    name: str
    profile: Profile = "default"
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE
    word_vectors: WordVectors | None = None
    teacher: Teacher | None = None
    seed: int = 0

    def card(self, corpus: Corpus, shape: Architecture) -> Card:
        """Of a model that has no threshold yet, and so never alerts."""
        return Card(
            name=self.name,
            languages=corpus.languages,
            positive_label=corpus.positive_label,
            threshold=1.0,
            false_alarm_rate=self.false_alarm_rate,
            architecture=shape,
            trained_on=corpus.sources,
            word_vectors=self.word_vectors.source if self.word_vectors else None,
            teacher=short_name(self.teacher.source) if self.teacher else None,
            seed=self.seed,
            validation={},
        )


def recipe_of(args: RecipeSettings, name: str) -> Recipe:
    """From the options that `train` and `evaluate` share. Loads the word vectors."""
    if args.profile == "paper" and (args.word_vectors or args.teacher):
        raise UserError("the paper profile learns its own embeddings; drop --word-vectors and --teacher")
    return Recipe(
        name,
        "paper" if args.profile == "paper" else "default",
        DEFAULT_FALSE_ALARM_RATE if args.false_alarm_rate is None else args.false_alarm_rate,
        load_word_vectors(args.word_vectors) if args.word_vectors else None,
        Teacher(args.teacher) if args.teacher else None,
    )

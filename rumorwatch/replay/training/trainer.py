"""The steps of training, in order."""

from msgspec.structs import replace

from rumorwatch.core.scoring.model import Model
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.default_profile import DefaultProfile
from rumorwatch.replay.training.paper.profile import PaperProfile
from rumorwatch.replay.training.recipe import Recipe
from rumorwatch.replay.training.validation import Fold, choose_threshold, validation_figures


def train_model(corpus: Corpus, recipe: Recipe, measure: bool = True) -> Model:
    """Trains once without each fold, for the threshold and the validation figures, then once on all."""
    profile = PaperProfile(corpus, recipe) if recipe.profile == "paper" else DefaultProfile(corpus, recipe)
    folds = [
        Fold(
            profile.train_without(fold),
            [each.event for each in profile.examples if each.fold == fold],
            [each.event for each in profile.small_talk if each.fold == fold],
        )
        for fold in with_progress(sorted(set(corpus.folds.tolist())), "Training on each fold")
    ]
    threshold = choose_threshold(folds, recipe.false_alarm_rate, corpus.by_story)
    figures = validation_figures(folds, threshold) if measure else {}
    if recipe.teacher:  # it saw every fold's stances, which would flatter these
        figures = {name: value for name, value in figures.items() if not name.startswith("stance_")}
    model = profile.train_without(None)
    model.card = replace(model.card, threshold=threshold, validation=figures)
    return model

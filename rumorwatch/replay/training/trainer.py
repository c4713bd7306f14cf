"""The steps of training, in order."""

from msgspec.structs import replace

from rumorwatch.core.scoring.model import Model
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.default_profile import DefaultProfile
from rumorwatch.replay.training.paper.profile import PaperProfile
from rumorwatch.replay.training.recipe import Recipe
from rumorwatch.replay.training.teacher import ask_teacher, labelled_replies
from rumorwatch.replay.training.validation import (
    Fold,
    choose_threshold,
    threshold_on_background,
    validation_figures,
)


def train_model(corpus: Corpus, recipe: Recipe, measure: bool = True) -> Model:
    """Trains once without each fold, for the threshold and the validation figures, then once on all."""
    lessons = recipe.teacher and ask_teacher(recipe.teacher, labelled_replies(corpus.events), corpus.events)
    is_paper = recipe.profile == "paper"
    profile = PaperProfile(corpus, recipe) if is_paper else DefaultProfile(corpus, recipe, lessons or None)
    folds = [
        Fold(
            profile.train_without(fold),
            [each.event for each in profile.examples if each.fold == fold],
            [each.event for each in profile.small_talk if each.fold == fold],
        )
        for fold in with_progress(sorted(set(corpus.folds.tolist())), "Training on each fold")
    ]
    model = profile.train_without(None)
    if corpus.background and corpus.independent_cases:
        # The paper profile has no small talk, so none of the background has taught it.
        feeds = [Fold(model, [], corpus.background)] if is_paper else folds
        threshold = threshold_on_background(feeds, recipe.false_alarm_rate)
    else:
        threshold = choose_threshold(folds, recipe.false_alarm_rate, corpus.by_story)
    figures = validation_figures(folds, threshold, bool(corpus.background)) if measure else {}
    if recipe.teacher:  # it saw every fold's stances, which would flatter these
        figures = {name: value for name, value in figures.items() if not name.startswith("stance_")}
    model.card = replace(model.card, threshold=threshold, validation=figures)
    return model

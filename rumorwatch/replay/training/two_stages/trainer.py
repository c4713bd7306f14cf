"""The steps of training a model that has a reader, in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.card import CloseReading
from rumorwatch.core.scoring.encoder import NgramEncoder
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.reader import Reader
from rumorwatch.core.text.language import UNDETERMINED, language_of
from rumorwatch.replay.archive import Archive, Event, has_labels
from rumorwatch.replay.training.corpus import FOLDS, build_corpus, describe_source, main_languages
from rumorwatch.replay.training.default_profile import DefaultProfile
from rumorwatch.replay.training.grafting import with_columns
from rumorwatch.replay.training.labeller import ENOUGH_STANCES
from rumorwatch.replay.training.recipe import Recipe
from rumorwatch.replay.training.roots import (
    Kind,
    are_rumours,
    fit_ngrams,
    require_both_sides,
    root_texts,
    source_weights,
)
from rumorwatch.replay.training.teacher import Lessons, ask_teacher, labelled_replies
from rumorwatch.replay.training.two_stages.blending import blend, with_thresholds
from rumorwatch.replay.training.two_stages.doubt import ask_about_doubt, fit_doubt
from rumorwatch.replay.training.vocabulary import tf_idf

_MEANING = "a checkable claim that is false, or that a fact-checker would want to see"
_TAUGHT_THREADS = 400
# AIM learns as if half of all events were rumours. This takes about 1 from each value.
_CAUTION = 0.2


class Trained(NamedTuple):
    model: Model
    events: list[Event]  # all that it saw


def train_with_reader(
    archives: Sequence[Archive], recipe: Recipe, reader: Reader, languages: list[str] | None
) -> Trained:
    roots = root_texts(archives)
    languages = languages or main_languages([root.language for root in roots if root.kind == Kind.RUMOUR])
    roots = [root for root in roots if root.language in languages]
    require_both_sides(roots)
    learning = [root for root in roots if not root.validates]
    tested = {event.id for archive in archives for event in archive.events if event.split == "test"}
    threads = [_threads_of(archive, tested) for archive in archives]
    own_threads = [replace(each, events=_in_languages(each.events, languages)) for each in threads]
    if sum(bool(event.stances) for each in own_threads for event in each.events) < FOLDS:
        raise UserError(
            f"a model with a reader learns doubt from stance labels, and needs {FOLDS} threads "
            "that have some in its languages; add such an archive, or tune a bundled model with --from"
        )
    labels = Counter(event.is_rumour for each in own_threads for event in each.events)
    if min(labels[True], labels[False]) < FOLDS:  # too few for AIM, which then gives every reply no value
        for each in own_threads:
            each.events = [replace(event, is_rumour=None) for event in each.events]
    corpus = build_corpus(own_threads, 0, recipe.seed)

    lessons = doubt_lessons = None
    if recipe.teacher:
        every_thread = [event for each in threads for event in each.events]
        lessons = ask_teacher(recipe.teacher, labelled_replies(every_thread), corpus.events)
        doubt_lessons = ask_about_doubt(recipe.teacher, every_thread, corpus.events)
    validating = {root.event.id for root in roots if root.validates}
    shown = [replace(event, is_rumour=None) if event.id in validating else event for event in corpus.events]
    taught = replace(corpus, events=_with_taught_stances(shown, lessons) if lessons else shown)
    wordings = [root.wording for root in learning]
    base = DefaultProfile(taught, recipe, lessons, wordings).train_without(None)

    assert isinstance(base.encoder, NgramEncoder)
    vocabulary = base.encoder.vocabulary
    screen = fit_ngrams(tf_idf(vocabulary, wordings), are_rumours(learning), source_weights(learning))
    ordinary = [root.wording for root in learning if root.kind == Kind.ORDINARY]
    doubt = fit_doubt(corpus.events, doubt_lessons, vocabulary, ordinary)
    model = with_columns(base, base.encoder.tensors(), screen[:-1], doubt[:-1])
    plan = CloseReading(
        reader=reader.checksum,
        screen_column=0,
        screen_bias=round(float(screen[-1]), 4),
        screen_cuts={},
        reader_weight=1,
        screen_weight=0,
        offset=0,
        doubt_column=1,
        doubt_bias=round(float(doubt[-1]), 4),
    )
    plan = blend(roots, model.encoder, reader, plan, languages)

    events = [root.event for root in roots] + corpus.events
    used = {event.id for event in events}
    sources = (describe_source(archive, used, tested) for archive in archives)
    card = replace_fields(
        model.card,
        languages=languages,
        positive_label=_MEANING,
        close_reading=plan,
        trained_on=[source for source in sources if source.events],
    )
    # The screen is the root's whole term, so AIM's own bias belongs with the replies, and goes.
    aim = model.aim | {"bias": 0 * model.aim["bias"], "root_output.bias": [plan.screen_bias]}
    if corpus.independent_cases:
        aim["post_output.bias"] = model.aim["post_output.bias"] - _CAUTION
    model = Model(card, model.encoder, aim, model.stance, reader)
    return Trained(with_thresholds(model, [root for root in roots if root.validates]), events)


def _threads_of(archive: Archive, tested: set[str]) -> Archive:
    events = (event for event in archive.events if len(event.posts) > 1 and event.id not in tested)
    return replace(archive, events=[replace(event, source=event.source or archive.name) for event in events])


def _in_languages(events: list[Event], languages: list[str]) -> list[Event]:
    """Replies to a root with no words come in any language, so its model learns from every stance label."""
    takes_any = UNDETERMINED in languages
    return [
        event
        for event in filter(has_labels, events)
        if (takes_any and event.stances) or language_of(event.posts[0]) in languages
    ]


def _with_taught_stances(events: list[Event], lessons: Lessons) -> list[Event]:
    languages = [language_of(event.posts[0]) for event in events]
    labels, taught = Counter[str](), Counter[str]()
    for event, language in zip(events, languages, strict=True):
        labels[language] += len(event.stances)
    stance_of = dict(zip(lessons.texts, (STANCES[at] for at in lessons.logits.argmax(axis=1)), strict=True))
    with_stances = []
    for event, language in zip(events, languages, strict=True):
        if labels[language] < ENOUGH_STANCES and taught[language] < _TAUGHT_THREADS:
            given = {post.id: stance_of[post.text] for post in event.posts[1:] if post.text in stance_of}
            taught[language] += bool(given)
            event = replace(event, stances=given | event.stances)
        with_stances.append(event)
    return with_stances

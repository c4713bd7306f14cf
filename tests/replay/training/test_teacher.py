from pathlib import Path

import numpy as np
import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.training import fine_tuning, teacher
from rumorwatch.replay.training.chatter import make_chatter
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.lexicon import learn_encoders
from rumorwatch.replay.training.two_stages.doubt import ask_about_doubt
from tests.labelled import REPLIES, made_up_events, save_tiny_bert


@pytest.fixture
def bert(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(fine_tuning, "_LEARNING_RATE", 5e-3)  # this one knows no language to start from
    monkeypatch.setattr(teacher, "_EPOCHS", 6)
    return str(save_tiny_bert(tmp_path / "bert"))


def ask(bert, events):
    return teacher.ask_teacher(teacher.Teacher(bert), teacher.labelled_replies(events), events)


def partly_labelled():
    events = made_up_events(100)
    for event in events[80:]:
        event.stances = {}
    return events


def test_the_table_learns_a_word_that_only_the_teacher_labelled(bert):
    events = partly_labelled()
    for each in (each for event in events[80:] for each in event.posts):
        each.text = each.text.replace("false", "bogus")
    corpus = build_corpus([Archive("a", events)], 0, 0)
    lessons = ask(bert, corpus.events)
    truth = [next(at for at, s in enumerate(STANCES) if text[:6] == REPLIES[s][:6]) for text in lessons.texts]
    assert len(truth) == 80
    assert np.mean(lessons.logits.argmax(axis=1) == truth) > 0.9

    encoder = learn_encoders(corpus, make_chatter(corpus, 0), None, lessons, 0, []).final
    assert STANCES[encoder.encode(["bogus"])[0, -len(STANCES) :].argmax()] == "deny"


def test_what_people_say_under_true_posts_is_no_doubt_to_it(bert):
    events = made_up_events(200)
    for event in events[80:]:
        event.stances = {}
        for each in event.posts[1:] if not event.is_rumour else []:
            each.text = f"false confirmed {each.text.split()[-1]}"

    def doubt_of(lessons):
        quarrels = [text.startswith("false confirmed") for text in lessons.texts]
        stances = lessons.logits[quarrels].argmax(axis=1)
        return np.isin(stances, [STANCES.index("deny"), STANCES.index("query")]).mean()

    assert doubt_of(ask_about_doubt(teacher.Teacher(bert), events, events)) < 0.2
    assert doubt_of(ask(bert, events)) > 0.8


def test_its_answers_are_cached_until_a_label_changes(bert, monkeypatch):
    events, fine_tunings = partly_labelled(), []
    first = ask(bert, events)
    monkeypatch.setattr(teacher, "fine_tune", lambda *arguments: fine_tunings.append(arguments))
    assert np.array_equal(ask(bert, events).logits, first.logits)
    assert not fine_tunings
    events[0].stances["p0"] = "comment"
    ask(bert, events)
    assert len(fine_tunings) == 1


@pytest.mark.parametrize(
    ("files", "says"),
    [(["model.safetensors"], "cannot load"), (["vocab.txt", "tokenizer.json"], "tokenizer")],
)
def test_an_incomplete_teacher_is_refused(bert, files, says):
    for file in files:
        Path(bert, file).unlink()
    with pytest.raises(UserError, match=says):
        ask(bert, partly_labelled())


def test_it_needs_replies_to_label(bert):
    with pytest.raises(UserError, match="others without"):
        ask(bert, made_up_events(10))

"""Learning how much a reply doubts."""

import pytest

from rumorwatch.core.scoring.dispute import degrees_of_doubt
from rumorwatch.replay.training.two_stages.doubt import fit_doubt
from rumorwatch.replay.training.vocabulary import choose_vocabulary, tf_idf
from tests.labelled import REPLIES, made_up_events


def learn(events, ordinary=()):
    vocabulary = choose_vocabulary([[each.text for each in event.posts] for event in events], None)
    column = fit_doubt(events, None, vocabulary, ordinary)
    return lambda *texts: degrees_of_doubt(tf_idf(vocabulary, list(texts)) @ column[:-1] + column[-1])


def test_a_denial_doubts_in_full_even_beside_a_calm_remark():
    doubt = learn(made_up_events(60))
    assert list(doubt(REPLIES["deny"], f"lovely {REPLIES['deny']}", REPLIES["comment"])) == [1, 1, 0]


def test_words_that_are_usual_under_true_posts_do_not_count():
    events = made_up_events(80)
    for event in events[60:]:
        event.is_rumour, event.stances = False, {}
    assert learn(events[:60])(REPLIES["query"]) > 0.5
    assert learn(events)(REPLIES["query"]) == pytest.approx(0, abs=1e-3)


def test_ordinary_posts_say_what_is_usual_if_no_thread_is_labelled_true():
    events = made_up_events(60)
    for event in events:
        event.is_rumour = None
    assert learn(events)(REPLIES["query"]) > 0.5
    assert learn(events, [REPLIES["query"]])(REPLIES["query"]) == pytest.approx(0, abs=1e-3)

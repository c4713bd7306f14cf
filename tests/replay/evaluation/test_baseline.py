import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from rumorwatch.replay.evaluation.baseline import _character_counts, score_baselines
from rumorwatch.replay.measuring.figures import plain_figures
from rumorwatch.replay.splits import Part
from tests.labelled import made_up_events


def test_the_character_counts_are_scikit_learns_in_another_order():
    texts = ["The ferry, the FERRY", "a", "", "真的吗真的吗 😀", "ferry 真的"]
    ours = _character_counts(texts, (2, 3))
    theirs = CountVectorizer(analyzer="char", ngram_range=(2, 3)).fit_transform(texts)
    assert np.array_equal((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray())


def test_a_baseline_sees_only_the_replies_before_each_deadline():
    train, test = made_up_events(60), made_up_events(60, seed=1)
    for event in train + test:
        for reply in event.posts[1:]:
            reply.created_at += 3600
    for results in score_baselines([Part(train, test)]).values():
        figures = plain_figures(results, None)
        assert figures["accuracy_15m"] == figures["accuracy_root"] < 0.7
        assert min(figures["accuracy_2h"], figures["stance_accuracy"]) > 0.95


def test_a_baseline_learns_nothing_from_the_test_labels():
    train, test = made_up_events(60), made_up_events(60, seed=1)
    for event in test:
        event.is_rumour = not event.is_rumour
    for results in score_baselines([Part(train, test)]).values():
        assert plain_figures(results, None)["accuracy_end"] < 0.05

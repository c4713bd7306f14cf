import os

import numpy as np
import pytest
import torch

from rumorwatch.cli import main
from rumorwatch.core.scoring.folder import load_model
from rumorwatch.core.scoring.stance_inputs import HINDSIGHT_EXTRAS, LIVE_EXTRAS
from rumorwatch.replay.archive import Crawled, Event
from rumorwatch.replay.training.examples import encode_examples
from rumorwatch.replay.training.labeller import stance_batches
from rumorwatch.replay.training.paper.detector import train_published_aim
from rumorwatch.replay.training.paper.hindsight import with_hindsight
from rumorwatch.replay.training.prefixes import cut_threads
from tests.labelled import evaluate, made_up_events, write_events
from tests.live import rumorwatch
from tests.made_up import play, post, read_jsonl, stream, write_jsonl


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    archive = write_events(folder / "labelled.jsonl", made_up_events(100))
    assert main(["train", archive, "--profile=paper", "--hold-out=0.25", f"--out={folder / 'ours'}"]) == 0
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return load_model(folder / "ours")


def examples_of(model, events):
    return encode_examples(events, np.zeros(len(events), int), [model.encoder])


def test_both_models_learn_and_are_served(folder, capsys):
    report = evaluate(capsys, folder / "labelled.jsonl", f"--model={folder / 'ours'}")
    assert report["events_seen_in_training"] == 0
    assert min(report["accuracy_end"], report["stance_accuracy"]) > 0.85


def test_the_score_is_the_papers_equations_on_the_paragraph_vectors_alone(model):
    posts = [*made_up_events(1, seed=1)[0].posts, post("again", "root", 9000, "lovely", "e1-0")]
    posts.append(post("repeat", "root", 9900, "lovely", "e1-0"))
    w = model.aim
    f = model.encoder.encode([each.text for each in posts])[:, :50].astype(np.float16).astype(float).T
    w_h = np.hstack([w["root_hidden.weight"][:, :50], w["post_hidden.weight"][:, :50]])
    assert w_h.shape == (40, 100)
    content = w["content_attention.weight"][0] @ np.tanh(w_h @ np.vstack([np.tile(f[:, :1], len(posts)), f]))
    hours = [(each.created_at - posts[0].created_at) / 3600 for each in posts]
    attention = np.exp(content + np.interp(hours, range(721), w["dynamic_attention"]))
    expected = w["post_output.weight"][0, :50] @ (f @ attention / attention.sum()) + w["bias"]
    assert play(posts, model).score("e1-0").log_odds == pytest.approx(expected, abs=1e-4)


def test_a_text_has_one_vector_in_any_batch_and_order(model):
    texts = ["that is false", "lovely", "", "真的", "yes it is true ?"]
    model.encoder.remember(0)
    together = model.encoder.encode(texts)
    assert np.array_equal(
        together[::-1], np.concatenate([model.encoder.encode([text]) for text in texts[::-1]])
    )
    assert together[0].any()
    assert not together[3].any()  # unknown words, where gensim would give a random vector


def test_other_processes_give_the_same_scores(folder, tmp_path):
    archive = write_jsonl(tmp_path / "posts.jsonl", stream(0))
    for hash_seed in "12":
        arguments = archive, f"--model={folder / 'ours'}", f"--scores={tmp_path / hash_seed}"
        rumorwatch("replay", *arguments, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True)
    assert read_jsonl(tmp_path / "1") == read_jsonl(tmp_path / "2")
    assert len({line["confidence"] for line in read_jsonl(tmp_path / "1")}) > 5


def test_live_labels_depend_on_no_later_post_and_no_batch_size(model):
    posts = stream(1)
    assert set(play(posts[:100], model, batch=1).labels) < set(play(posts, model).labels)


def test_each_ablation_leaves_out_its_part_and_no_other(model):
    threads, shape = (
        cut_threads(examples_of(model, made_up_events(20)), repeats=True),
        model.card.architecture,
    )
    aims = [
        train_published_aim(threads, shape, 0, **off)
        for off in ({}, {"root_embedding": False}, {"dynamic": False})
    ]
    used = [(bool(aim.root_hidden.weight.any()), bool(aim.dynamic_attention.any())) for aim in aims]
    assert used == [(True, True), (False, True), (True, False)]


def test_hindsight_adds_the_three_later_posts_of_the_same_thread_and_the_counts(model):
    events = made_up_events(2)
    [live] = stance_batches(examples_of(model, events), model.card.architecture, 0)
    windows = with_hindsight(live).inputs.windows
    assert torch.equal(windows[:, :4], live.inputs.windows[:, :4])
    assert not live.inputs.windows[:, 4:].any()
    assert torch.equal(windows[1, 4:], windows[2:5, 0])
    assert windows[3, 4:].any(dim=1).tolist() == [True, False, False]

    posts = [
        post("root", text="#ferry sunk"),
        post("a", "root", 1, "#Ferry http://a.example", author_id="ann", author_followers=9, author_posts=9),
        post("b", "a", 2, "#ferry #alone"),
        post("c", "b", 3, "#other"),
    ]
    event = Event(
        "e", posts, stances={"a": "deny"}, crawled={"a": Crawled(1, 1, 1)}, retweeters=frozenset({"ann"})
    )
    [live] = stance_batches(examples_of(model, [event]), model.card.architecture, 0)
    extras = with_hindsight(live).inputs.extras
    assert (extras[1] > 0).tolist() == [True] * len(LIVE_EXTRAS + HINDSIGHT_EXTRAS)
    assert not extras[3].any()
    assert not live.inputs.extras[:, len(LIVE_EXTRAS) :].any()


def test_the_window_does_not_depend_on_the_labels(model):
    events, relabelled = made_up_events(4), made_up_events(4)
    for event in relabelled:
        event.stances = dict.fromkeys(event.stances, "deny")
    one, other = (
        with_hindsight(stance_batches(examples_of(model, each), model.card.architecture, 0)[0]).inputs
        for each in (events, relabelled)
    )
    assert torch.equal(one.windows, other.windows)

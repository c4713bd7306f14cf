import json

import numpy as np
import pytest

from rumorwatch.cli import main
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.folder import load_model
from rumorwatch.replay.archive import Event
from rumorwatch.replay.measuring.scoring import score_events
from rumorwatch.replay.training import labeller
from rumorwatch.replay.training.examples import encode_examples
from rumorwatch.replay.training.networks import Aim
from rumorwatch.replay.training.prefixes import cut_threads, join, prefix_log_odds
from tests.labelled import made_up_events, write_events
from tests.made_up import play, post, stream, tiny_model, trainable


def test_the_model_learns_from_the_replies_and_not_from_memorised_roots(trained, capsys):
    folder, archive, _ = trained
    capsys.readouterr()
    assert main(["evaluate", archive, f"--model={folder / 'ours'}", "--json"]) == 0
    report, card = json.loads(capsys.readouterr().out), load_model(folder / "ours").card
    assert report["events"] == card.trained_on[0].events_held_out == 80 - report["events_left_out"]
    for figures in (report, card.validation):
        assert figures["accuracy_root"] < 0.8
        assert min(figures["accuracy_2h"], figures["stance_accuracy"], figures["recall"]) > 0.9
    assert (card.name, card.languages, card.positive_label) == (
        "ours",
        ["en"],
        "labelled a rumour in labelled.jsonl",
    )


def test_a_word_known_only_by_its_vector_counts_like_its_neighbour(trained):
    model = load_model(trained[0] / "ours")

    def log_odds(reply):
        return play([post("root"), post("reply", "root", 60, reply)], model).score().log_odds

    assert log_odds("bogus") > log_odds("zzzzz")


def test_a_profile_that_training_never_saw_changes_nothing(trained):
    model, profile = (
        load_model(trained[0] / "ours"),
        {"author_followers": 9, "author_following": 9, "author_posts": 9},
    )
    bare, described = (
        play([post("root", **more), post("r", "root", 60, "false")], model) for more in ({}, profile)
    )
    assert bare.score().log_odds == described.score().log_odds


def test_training_is_seeded_and_overwrites_nothing_unasked(trained, tmp_path, capsys):
    folder, _, command = trained
    assert main([*command, f"--out={folder / 'ours'}"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main([*command, f"--out={tmp_path / 'ours'}"]) == 0
    files = [
        {file.name: file.read_bytes() for file in (parent / "ours").iterdir()}
        for parent in (folder, tmp_path)
    ]
    assert files[0] == files[1]


def test_stance_labels_alone_give_a_model_that_never_alerts(tmp_path, capsys):
    events = made_up_events(20)
    for event in events:
        event.is_rumour = None
    assert main(["train", write_events(tmp_path / "a.jsonl", events), f"--out={tmp_path / 'ours'}"]) == 0
    assert "never alerts" in capsys.readouterr().out
    [unseen] = made_up_events(1, seed=1)
    played = play(unseen.posts, load_model(tmp_path / "ours"))
    assert played.alerts == []
    assert {post_id: stance for _, post_id, stance in played.labels}.items() >= unseen.stances.items()


def test_a_model_that_saw_only_roots_ignores_replies(tmp_path):
    events = made_up_events(40)
    for event in events:
        event.posts[0].text += " reportedly" if event.is_rumour else " lovely"
        event.posts, event.stances = event.posts[:1], {}
    assert main(["train", write_events(tmp_path / "a.jsonl", events), f"--out={tmp_path / 'ours'}"]) == 0
    model, posts = load_model(tmp_path / "ours"), stream(0, events=1)
    posts[0].text = "reportedly"
    assert play(posts, model).score("e0").log_odds == play(posts[:1], model).score("e0").log_odds > 0


def test_training_scores_a_prefix_as_the_engine_does():
    model, posts = tiny_model(units=4), stream(2, events=1, most_replies=200)
    event = Event("e0", posts, is_rumour=True)
    [thread] = cut_threads(encode_examples([event], np.zeros(1, int), [model.encoder]))
    by_prefix = prefix_log_odds(trainable(Aim, model.aim, model), join([thread]))[0].tolist()
    [served] = score_events([event], Catalogue([model]))
    expected = [served.log_odds[deadline] for deadline in ("root", "15m", "2h", "end")]
    assert [by_prefix[at] for at in (0, 2, 3, -1)] == pytest.approx(expected, abs=1e-3)
    assert len(set(expected)) > 2


def test_sampled_posts_stand_for_all_of_a_long_thread():
    posts = [post("root"), *(post(f"p{n}", "root", n + 1) for n in range(700))]
    examples = encode_examples([Event("e", posts, is_rumour=True)], np.zeros(1, int), [tiny_model().encoder])
    [thread] = cut_threads(examples, sample=8, repeats=True)
    assert len(thread.stands_for) < 70
    assert thread.stands_for.sum() == len(posts)


def test_replies_picked_out_for_labels_do_not_skew_the_stances_of_whole_threads(tmp_path, monkeypatch):
    whole, picked = made_up_events(40), made_up_events(120, seed=1)
    for event in whole:
        event.stances["root"] = "support"
    for event in picked:
        event.stances = dict.fromkeys(event.stances, "deny")
    archive = write_events(tmp_path / "a.jsonl", whole + picked)

    def denials(enough):
        monkeypatch.setattr(labeller, "ENOUGH_STANCES", enough)
        assert main(["train", archive, f"--out={tmp_path / 'model'}", "--overwrite"]) == 0
        calm = [event for event in made_up_events(20, seed=2) if not event.is_rumour]
        results = score_events(calm, Catalogue([load_model(tmp_path / "model")]))
        return sum(list(result.stances.values()).count("deny") for result in results)

    assert denials(enough=200) < denials(enough=201)

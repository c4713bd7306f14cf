import json
import math
import random
import string

import pytest
import safetensors.torch
import torch

from rumorwatch.cli import main
from rumorwatch.core.errors import UserError
from rumorwatch.core.folder import load_model
from rumorwatch.core.policy import to_confidence
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.measures import Result
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.validation import choose_threshold
from tests.made_up import play, post, write_jsonl

REPLIES = {
    "query": "is that confirmed ?",
    "deny": "that is false",
    "support": "yes it is true",
    "comment": "lovely",
}


def made_up_events(count, seed=0):
    """Roots are noise. Only the replies tell: rumours draw queries and denials."""
    rng = random.Random(seed)

    def noise(words):
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(words))

    events = []
    for number in range(count):
        event = Event(f"e{seed}-{number}", [], is_rumour=number % 2 == 0)
        event.posts.append(post("root", text=noise(8), event=event.id, language="en"))
        for index in range(4):
            stance = rng.choice(["query", "deny"] if event.is_rumour else ["support", "comment"])
            text = f"{REPLIES[stance]} {noise(index + 1)}"
            event.posts.append(post(f"p{index}", "root", 60 * (index + 1), text, event.id))
            event.stances[f"p{index}"] = stance
        events.append(event)
    return events


def write_events(path, events):
    by_id = {event.id: event for event in events}

    def labels(each):
        return {"label": by_id[each.event_id].is_rumour, "stance": by_id[each.event_id].stances.get(each.id)}

    return str(write_jsonl(path, [each for event in events for each in event.posts], labels))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """An archive, and the command that trained `ours` beside it."""
    folder = tmp_path_factory.mktemp("training")
    (folder / "vocab.txt").write_text("[PAD]\nfalse\nlovely\n##ly\nbogus\n")
    vectors = torch.tensor([[1.0, 1], [1, 0], [0, 1], [1, 1], [1, 0]])
    safetensors.torch.save_file({"embeddings.word_embeddings.weight": vectors}, folder / "model.safetensors")
    archive = write_events(folder / "labelled.jsonl", made_up_events(80))
    command = ["train", archive, "--hold-out=0.25", f"--word-vectors={folder}"]
    assert main([*command, f"--out={folder / 'ours'}"]) == 0
    return folder, archive, command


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
        return play([post("root"), post("reply", "root", 60, reply)], model).tally().log_odds

    assert log_odds("bogus") > log_odds("zzzzz")


def test_a_profile_that_training_never_saw_changes_nothing(trained):
    model, profile = (
        load_model(trained[0] / "ours"),
        {"author_followers": 9, "author_following": 9, "author_posts": 9},
    )
    bare, described = (
        play([post("root", **more), post("r", "root", 60, "false")], model) for more in ({}, profile)
    )
    assert bare.tally().log_odds == described.tally().log_odds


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


def test_evaluating_only_on_training_events_is_refused(trained, tmp_path, capsys):
    events = made_up_events(80)
    seen = build_corpus([Archive("a", events)], 0.25, 0).events
    assert (
        main(["evaluate", write_events(tmp_path / "seen.jsonl", seen), f"--model={trained[0] / 'ours'}"]) == 1
    )
    assert "trained on nearly all labelled claims" in capsys.readouterr().err


def test_near_copies_stay_on_one_side_and_in_one_fold():
    events, copies = made_up_events(60), made_up_events(60, seed=1)
    for event, copy in zip(events, copies, strict=True):
        copy.posts[0].text = f"wow {event.posts[0].text}"
    corpus = build_corpus([Archive("a", events + copies)], 0.3, 0)
    fold_of = {event.id: fold for event, fold in zip(corpus.events, corpus.folds, strict=True)}
    assert 60 < len(fold_of) < 110
    assert [fold_of.get(event.id) for event in events] == [fold_of.get(copy.id) for copy in copies]


def test_a_thread_that_one_archive_keeps_for_testing_is_left_out_of_all():
    test_thread = made_up_events(1)[0]
    test_thread.split = "test"
    corpus = build_corpus([Archive("a", made_up_events(20)), Archive("b", [test_thread])], 0, 0)
    assert {event.id for event in corpus.events} == {f"e0-{number}" for number in range(1, 20)}


def test_too_few_labels_or_claims_are_refused():
    with pytest.raises(UserError, match="has 3 and 3"):
        build_corpus([Archive("a", made_up_events(6))], 0, 0)
    events = made_up_events(20)
    for event in events[::2]:
        event.posts[0].text = "one and the same claim"
    with pytest.raises(UserError, match="rumours are all near-copies"):
        build_corpus([Archive("a", events)], 0, 0)


@pytest.mark.parametrize("rate", [0, 0.02, 0.1])
def test_the_threshold_keeps_to_the_false_alarm_rate(rate):
    peaks = [number / 50 for number in range(200)]
    results = [Result(Event("e", [], is_rumour=False), peak_log_odds=peak) for peak in peaks]
    threshold = choose_threshold([*results, Result(Event("r", [], is_rumour=True), peak_log_odds=9)], rate)
    assert sum(to_confidence(peak) >= threshold for peak in peaks) == math.floor(rate * 200)

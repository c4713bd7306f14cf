"""Training on ordinary traffic, with a reader and without."""

import random
import string

import pytest

from rumorwatch.cli import main
from rumorwatch.core.scoring.folder import load_model
from rumorwatch.core.scoring.reader import load_reader
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training import fine_tuning
from tests.labelled import evaluate, made_up_events, save_tiny_bert, write_events
from tests.made_up import play, post


def lone_posts(name, count, words, is_rumour=None):
    rng = random.Random(name)

    def text():
        noise = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(6)]
        return " ".join([*rng.choices(words.split(), k=2), *noise])

    ids = [f"{name}-{number}" for number in range(count)]
    return [Event(id_, [post("root", text=text(), event=id_, language="en")], is_rumour) for id_ in ids]


def alert_share(events, model):
    return len({alert.event_id for alert in play([e.posts[0] for e in events], model).alerts}) / len(events)


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")
    parts = {
        "claims": lone_posts("claims", 100, "false", True) + lone_posts("news", 100, "confirmed", False),
        "feed": lone_posts("feed", 600, "lovely yes it is that true"),
        "threads": made_up_events(30),
    }
    return [write_events(folder / f"{name}.jsonl", events) for name, events in parts.items()]


@pytest.fixture(scope="module")
def with_reader(archives, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two stages")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fine_tuning, "_LEARNING_RATE", 5e-3)  # this one knows no language to start from
        base = save_tiny_bert(folder / "bert")
        options = f"--base={base}", "--layers=1", "--languages=en", f"--out={folder / 'ours'}"
        assert main(["train-reader", *archives, *options]) == 0
    assert main(["train", *archives, f"--reader={folder / 'ours'}", f"--out={folder / 'model'}"]) == 0
    (folder / "ours").rename(folder / "gone")  # the model has its own copy
    return folder / "model"


def test_an_archive_with_no_labels_sets_the_threshold(archives, tmp_path, capsys):
    assert main(["train", *archives[:2], "--false-alarm-rate=0.05", f"--out={tmp_path}"]) == 0
    assert "ordinary posts." in " ".join(capsys.readouterr().out.split())
    model = load_model(tmp_path)
    assert alert_share(lone_posts("later", 500, "lovely yes it is that true"), model) <= 0.08
    assert alert_share(lone_posts("more", 50, "false"), model) > 0.9


def test_a_model_with_a_reader_of_ones_own_finds_new_rumours(with_reader):
    model = load_model(with_reader)
    assert alert_share(lone_posts("more", 50, "false"), model) > 0.8
    assert alert_share(lone_posts("later", 300, "lovely yes it is that true"), model) <= 0.05


def test_tuning_reaches_the_final_score(with_reader, tmp_path):
    dismissed = lone_posts("dismissed", 60, "false", False)
    for event in dismissed:
        event.posts[0].text += " satire"
    archive = write_events(tmp_path / "a.jsonl", dismissed[:40] + lone_posts("more", 40, "false", True))
    assert main(["train", archive, f"--from={with_reader}", f"--out={tmp_path / 'tuned'}"]) == 0
    before, after = load_model(with_reader), load_model(tmp_path / "tuned")
    assert alert_share(dismissed[40:], after) < 0.3 < alert_share(dismissed[40:], before)


def test_a_reader_learns_from_its_teacher_what_its_own_archives_lack(
    with_reader, archives, tmp_path, monkeypatch
):
    monkeypatch.setattr(fine_tuning, "_LEARNING_RATE", 5e-3)
    # To the teacher, "false" marks a rumour. These labels never show that word.
    claims = write_events(tmp_path / "claims.jsonl", lone_posts("claims", 100, "source", True))
    practice = write_events(tmp_path / "practice.jsonl", lone_posts("practice", 600, "false"))
    unseen = [event.posts[0].text for event in lone_posts("more", 20, "false")]

    def log_odds_after(*options):
        base, out = f"--base={with_reader.parent / 'bert'}", f"--out={tmp_path / 'reader'}"
        assert main(["train-reader", claims, archives[1], base, out, "--overwrite", *options]) == 0
        reader = load_reader(tmp_path / "reader")
        return [reader.read(text).rumour_log_odds for text in unseen]

    teaching = f"--teacher={with_reader / 'reader'}", f"--practice={practice}", "--rounds=2"
    assert min(log_odds_after(*teaching)) > 1 > max(log_odds_after())


def test_practice_needs_a_teacher(archives, tmp_path, capsys):
    assert main(["train-reader", *archives, f"--practice={archives[1]}", f"--out={tmp_path}"]) == 1
    assert "add --teacher" in " ".join(capsys.readouterr().err.split())


def test_a_reader_needs_ordinary_traffic(archives, tmp_path, capsys):
    assert main(["train-reader", archives[0], f"--out={tmp_path}"]) == 1
    assert "needs ordinary traffic" in capsys.readouterr().err


def test_a_reader_learns_only_from_its_languages(archives, tmp_path, capsys):
    assert main(["train-reader", *archives, "--languages=es", f"--out={tmp_path}"]) == 1
    assert "there are 0 rumours" in " ".join(capsys.readouterr().err.split())


def test_evaluate_leaves_each_source_out_in_turn(tmp_path, capsys):
    paths = [write_events(tmp_path / f"{seed}.jsonl", made_up_events(24, seed)) for seed in range(2)]
    feed = write_events(tmp_path / "feed.jsonl", lone_posts("feed", 40, "lovely"))
    sources = evaluate(capsys, *paths, feed, "--split=source")["sources"]
    assert {name: own["non_rumours"] for name, own in sources.items()} == {
        "0.jsonl": 12,
        "1.jsonl": 12,
        "feed.jsonl": 40,
    }
    assert sources["0.jsonl"]["auc_end"] > 0.9

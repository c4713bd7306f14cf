import pytest

from rumorwatch.cli import main
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.evaluation import trials
from rumorwatch.replay.training.corpus import build_corpus
from tests.labelled import evaluate, made_up_events, write_events


def without_stances(events):
    for event in events:
        event.stances = {}
    return events


def test_the_report_has_intervals_baselines_and_the_confusion_of_stances(trained, capsys):
    folder, archive, _ = trained
    report = evaluate(capsys, archive, f"--model={folder / 'ours'}", "--base-rate=0.05")
    assert (report["events_seen_in_training"], report["base_rate"]) == (0, 0.05)
    low, high = report["intervals"]["accuracy_root"]
    assert low < report["accuracy_root"] < high
    assert {name: each["accuracy_end"] for name, each in report["baselines"].items()} == {
        "characters": 1,
        "words": 1,
    }
    assert sum(sum(row.values()) for row in report["stance_confusion"].values()) == report["stance_posts"]
    assert sum(each["share"] for each in report["calibration"]["end"]) == pytest.approx(1, abs=1e-3)

    assert main(["evaluate", archive, f"--model={folder / 'ours'}"]) == 0
    shown = capsys.readouterr()
    assert f"{report['accuracy_root']:.3f}" in shown.out
    assert all(words in shown.out for words in ("TF-IDF words", "truly deny", "if 1% of events are rumours"))
    assert shown.err == ""


def test_events_that_the_model_was_trained_on_are_reported_as_such(trained, tmp_path, capsys):
    seen = build_corpus([Archive("a", made_up_events(80))], 0.25, 0).events
    for event in seen:  # as in an export that has other ids
        event.id = f"other-{event.id}"
        for each in event.posts:
            each.event_id = event.id
    arguments = write_events(tmp_path / "seen.jsonl", seen), f"--model={trained[0] / 'ours'}"
    assert evaluate(capsys, *arguments)["events_seen_in_training"] == len(seen)
    assert main(["evaluate", *arguments]) == 0
    shown = capsys.readouterr()
    assert "TRAINED ON THESE EVENTS" in shown.err
    assert "not a fair test" in shown.out


def test_a_copy_of_a_training_root_is_left_out_with_it(trained, tmp_path, capsys):
    [seen, *_] = build_corpus([Archive("a", made_up_events(80))], 0.25, 0).events
    events = made_up_events(30, seed=1)
    events[0].posts[0].text = f"wow {seen.posts[0].text}"
    report = evaluate(
        capsys, write_events(tmp_path / "a.jsonl", [seen, *events]), f"--model={trained[0] / 'ours'}"
    )
    assert (report["events"], report["events_left_out"], report["events_seen_in_training"]) == (29, 2, 0)
    assert report["baselines"]["words"]["accuracy_end"] > 0.9


def test_a_named_model_is_tested_on_what_it_did_not_see_of_a_split(trained, capsys):
    folder, archive, _ = trained
    report = evaluate(capsys, archive, f"--model={folder / 'ours'}", "--split=random")
    assert 0 < report["events"] < 12
    assert "less any that training saw" in report["split"]


def test_each_story_is_scored_by_models_that_never_saw_it(tmp_path, capsys, monkeypatch):
    events, trained_on, train_model = without_stances(made_up_events(60)), [], trials.train_model
    for number, event in enumerate(events):
        event.story = "flood" if number < 30 else "ferry"

    def watched(corpus, recipe, **more):
        trained_on.append(({event.story for event in corpus.events}, recipe.seed))
        return train_model(corpus, recipe, **more)

    monkeypatch.setattr(trials, "train_model", watched)
    report = evaluate(capsys, write_events(tmp_path / "a.jsonl", events), "--split=story", "--seeds=2")
    assert trained_on == [({"flood"}, 0), ({"flood"}, 1), ({"ferry"}, 0), ({"ferry"}, 1)]
    assert (report["events"], len(report["models"]), set(report["stories"])) == (60, 4, {"ferry", "flood"})
    assert report["auc_root"] == pytest.approx(
        sum(seed["auc_root"] for seed in report["seeds"]) / 2, abs=1e-3
    )
    assert report["accuracy_root"] < 0.75
    assert report["accuracy_end"] > 0.9

import numpy as np
import pytest

from rumorwatch.cli import main
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.scoring.folder import load_model, save_model
from rumorwatch.core.scoring.odds import to_confidence, to_log_odds
from rumorwatch.replay.seen import save_seen
from rumorwatch.replay.threshold import threshold_for_count, threshold_for_rate
from tests.labelled import evaluate
from tests.made_up import play, post, stream, tiny_model, write_jsonl

POSTS = stream(0, events=200, most_replies=8)


def is_rumour(event_id):
    return int(event_id[1:]) < 51


def raised(model):
    return {alert.event_id for alert in play(POSTS, model).alerts if alert.type == "raised"}


@pytest.fixture
def archive(tmp_path):
    return str(write_jsonl(tmp_path / "a.jsonl", POSTS, lambda each: {"label": is_rumour(each.event_id)}))


@pytest.fixture
def calibrate(tmp_path, tiny_folder):
    def run(*arguments, model=tiny_folder, out="ours"):
        return main(["calibrate", *arguments, f"--model={model}", f"--out={tmp_path / out}"])

    return run


@pytest.mark.parametrize(("rate", "alerts"), [(0, 0), (0.02, 3), (0.1, 19)])
def test_the_threshold_is_the_lowest_that_keeps_to_the_rate(rate, alerts):
    peaks = [number / 50 for number in range(200)]
    threshold = threshold_for_rate(peaks, rate)
    assert sum(to_confidence(peak) >= threshold for peak in peaks) == alerts
    assert sum(to_confidence(peak) >= threshold - 2e-6 for peak in peaks) == alerts + 1


def test_a_threshold_can_part_events_that_are_all_but_certain():
    assert 17 < to_log_odds(threshold_for_count([16, 17, 18], 1)) < 17.01


def test_the_rate_holds_for_non_rumours_that_the_threshold_never_saw():
    trials = np.random.default_rng(0).normal(size=(20_000, 75))
    alarms = [to_confidence(peaks[0]) >= threshold_for_rate(peaks[1:].tolist(), 0.05) for peaks in trials]
    assert 0.035 < np.mean(alarms) <= 0.05


def test_with_labels_the_threshold_goes_by_the_peaks_of_non_rumours(
    calibrate, archive, tmp_path, tiny_folder
):
    assert calibrate(archive, "--false-alarm-rate=0.1") == 0
    model = load_model(tmp_path / "ours")
    assert (
        sum(not is_rumour(event_id) for event_id in raised(model)) == 14
    )  # a tenth of 150, less the next one
    assert (model.card.false_alarm_rate, model.card.calibrated_on) == (0.1, "a.jsonl")
    assert model.version == load_model(tiny_folder).version  # so workers need not score anything again


@pytest.mark.parametrize("more", [[], [post("root", at=-1e7, event="old")]], ids=["plain", "one old thread"])
def test_without_labels_it_goes_by_alerts_a_day(calibrate, tmp_path, more):
    assert calibrate(str(write_jsonl(tmp_path / "a.jsonl", POSTS + more)), "--alerts-per-day=300") == 0
    model = load_model(tmp_path / "ours")
    assert len(raised(model)) == pytest.approx(300 / 12, abs=2)  # the events begin within two hours
    assert (model.card.alerts_per_day, model.card.false_alarm_rate) == (300, None)


def test_a_base_rate_moves_every_confidence_and_no_alert(calibrate, archive, tmp_path, tiny_folder, capsys):
    assert calibrate("--base-rate=0.2", out="between") == 0
    assert calibrate("--base-rate=0.01", model=tmp_path / "between") == 0
    before, after = load_model(tiny_folder), load_model(tmp_path / "ours")
    moved = play(POSTS, after).score("e0").log_odds - play(POSTS, before).score("e0").log_odds
    assert moved == pytest.approx(to_log_odds(0.01), abs=1e-5)
    assert raised(after) == raised(before) != set()
    reports = [evaluate(capsys, archive, f"--model={folder}") for folder in (tiny_folder, tmp_path / "ours")]
    for figure in ("accuracy_2h", "calibration_error_end", "recall"):
        assert reports[0][figure] == reports[1][figure]


def test_the_bundled_models_are_copied_together_and_one_without_events_keeps_its_threshold(
    calibrate, archive, tmp_path
):
    assert calibrate(archive, model="auto") == 0
    before, after = (open_catalogue(choice).by_language for choice in ("auto", str(tmp_path / "ours")))
    assert after["zh"].threshold == before["zh"].threshold
    assert after["en"].threshold != before["en"].threshold


@pytest.mark.parametrize(
    ("option", "says"),
    [
        ("--false-alarm-rate=0.001", "needs 999 non-rumours in a model's language, and there are 149"),
        ("--alerts-per-day=1", "give a longer archive"),
        ("--alerts-per-day=100000", "so all would alert"),
    ],
)
def test_an_archive_too_small_for_the_aim_is_refused(calibrate, archive, tmp_path, capsys, option, says):
    assert calibrate(archive, option) == 1
    assert says in capsys.readouterr().err
    assert not (tmp_path / "ours").exists()


def test_events_that_the_model_was_trained_on_set_no_threshold(calibrate, trained, capsys):
    folder, archive, _ = trained
    assert calibrate(archive, "--false-alarm-rate=0.03", model=folder / "ours") == 1
    assert "were seen in training" in capsys.readouterr().err


def test_several_models_are_not_hidden_under_a_single_one(calibrate, capsys):
    assert calibrate("--base-rate=0.1") == 0
    assert calibrate("--base-rate=0.1", "--overwrite", model="auto") == 1
    assert "holds a single model" in capsys.readouterr().err


def test_nothing_is_overwritten_unasked(calibrate, capsys):
    assert [calibrate("--base-rate=0.1", *more) for more in ((), (), ("--overwrite",))] == [0, 1, 0]
    assert "already holds a model" in capsys.readouterr().err


def test_each_language_of_a_feed_gets_its_own_threshold(calibrate, tmp_path):
    save_model(tiny_model(0, ["en", "zh", "fr"]), tmp_path / "three")
    save_seen([], tmp_path / "three")
    chinese = [post("root", text="真假的"[n % 3] * 9 + "!" * (n % 2), event=f"zh{n}") for n in range(30)]
    feed = str(write_jsonl(tmp_path / "feed.jsonl", POSTS + chinese))
    assert calibrate(feed, "--false-alarm-rate=0.1", model=tmp_path / "three") == 0
    thresholds = {
        code: each.threshold for code, each in open_catalogue(str(tmp_path / "ours")).by_language.items()
    }
    assert len({thresholds["en"], thresholds["zh"], thresholds["fr"]}) == 3
    assert thresholds["fr"] == 0.6
    assert len(raised(load_model(tmp_path / "ours"))) == 19

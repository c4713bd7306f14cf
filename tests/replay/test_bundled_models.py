"""The bundled models on the parts of the public data sets that they never saw."""

import json

from tests.live import rumorwatch


def evaluate(path):
    return json.loads(rumorwatch("evaluate", path, "--json", check=True).stdout)


def test_ced_split_by_claim(shared_data):
    report = evaluate(shared_data / "ced.tar.xz")
    assert 600 < report["events"] < 800
    assert report["accuracy_2h"] >= 0.90
    assert report["false_alarm_rate"] <= 0.02
    assert all(report["accuracy_2h"] > each["accuracy_2h"] for each in report["baselines"].values())


def test_rumoureval_2017(shared_data):
    report = evaluate(shared_data / "rumoureval2017.tar.xz")
    assert report["stance_posts"] == 1049
    assert report["stance_macro_f1"] >= 0.47
    assert all(report["stance_macro_f1"] > each["stance_macro_f1"] for each in report["baselines"].values())

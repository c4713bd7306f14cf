"""The bundled models on the parts of the public data sets that they never saw."""

import json

import pytest

from tests.live import rumorwatch


def evaluate(path):
    return json.loads(rumorwatch("evaluate", path, "--json", check=True).stdout)


@pytest.fixture(scope="module")
def ced(shared_data):
    return evaluate(shared_data / "ced.tar.xz")


def test_most_rumours_of_ced_alert(ced):
    assert 600 < ced["events"] < 800
    assert ced["recall"] >= 0.75
    assert ced["auc_2h"] >= 0.94
    assert ced["accuracy_2h"] >= 0.90


def test_few_other_threads_of_ced_alert(ced):
    assert ced["false_alarm_rate"] <= 0.02


@pytest.mark.xfail(strict=True, reason="zh has an accuracy of 0.902; see docs/results.md")
def test_ced_split_by_claim(ced):
    assert all(ced["accuracy_2h"] > each["accuracy_2h"] for each in ced["baselines"].values())


def test_rumoureval_2017(shared_data):
    report = evaluate(shared_data / "rumoureval2017.tar.xz")
    assert report["stance_posts"] == 1049
    assert report["stance_macro_f1"] >= 0.47
    assert all(report["stance_macro_f1"] > each["stance_macro_f1"] for each in report["baselines"].values())

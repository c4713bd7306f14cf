import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import numpy as np
import pytest

from rumorwatch import BadPost, Detector, UserError, backtest
from rumorwatch.cli import main

ROOT = Path(__file__).parents[1]
POSTS = ROOT / "tests/formats/posts.jsonl"
FIRST = {
    "id": "1",
    "event_id": "1",
    "created_at": 1_772_355_600,
    "text": "They say the tap water is poisoned",
}

# Around the page's examples, in a process of their own.
BEFORE = """
import gc, logging, os, signal, sys
import rumorwatch
assert not {"numpy", "numba", "msgspec", "rich"} & set(sys.modules)
def state():
    root, handler = logging.getLogger(), signal.getsignal(signal.SIGINT)
    threads = os.environ.get("OMP_NUM_THREADS")
    return gc.get_threshold(), gc.get_freeze_count(), root.level, [*root.handlers], handler, threads
before = state()
"""
AFTER = "\nassert state() == before\nassert 'torch' not in sys.modules"


def test_the_pages_examples_print_what_it_says_and_leave_the_process_alone(tmp_path):
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL))
    (tmp_path / "posts.jsonl").write_text(json.dumps(FIRST))
    (script := tmp_path / "examples.py").write_text(BEFORE + code + AFTER)
    shown = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert shown.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def test_the_library_and_the_command_agree(tiny_folder, tmp_path):
    files = {name: tmp_path / name for name in ("alerts", "scores")}
    options = [f"--{name}={path}" for name, path in files.items()]
    assert main(["replay", str(POSTS), f"--model={tiny_folder}", "--threshold=0", *options]) == 0
    alerts, scores = ([*map(json.loads, path.read_text().splitlines())] for path in files.values())
    assert alerts

    result = backtest(POSTS, tiny_folder, threshold=0, deadline=timedelta(days=999))
    assert json.loads(msgspec.json.encode([result.alerts, result.scores])) == [alerts, scores]

    detector = Detector(tiny_folder, threshold=0)
    posts = sorted(map(json.loads, POSTS.read_text().splitlines()), key=lambda post: post["created_at"])
    assert [alert for post in posts for alert in detector.feed(post)] == result.alerts
    assert detector.scores() == result.scores


@pytest.mark.parametrize(
    ("record", "options"),
    [
        (json.dumps(FIRST), {}),
        (FIRST | {"id": np.int64(1), "parent_id": np.float64("nan"), "author_followers": np.float64(3)}, {}),
        (FIRST | {"created_at": datetime.fromtimestamp(FIRST["created_at"], UTC)}, {}),
        ({"id_str": "1", "created_at": "Sun Mar 01 09:00:00 +0000 2026", "text": FIRST["text"]}, {}),
        (
            {"id": 1, "event_id": 1, "created_at": "01/03/2026 10:00", "said, once": FIRST["text"]},
            {"columns": {"text": "said, once"}, "timezone": "Europe/Paris", "date_order": "dmy"},
        ),
    ],
)
def test_a_post_may_come_in_many_forms(tiny_folder, record, options):
    [alert] = Detector(tiny_folder, threshold=0, **options).feed(record)
    assert (alert.event_id, alert.root.text, alert.at) == ("1", FIRST["text"], "2026-03-01T09:00:00Z")


@pytest.mark.parametrize(
    "bad", [{"id": "2"}, None, "{", FIRST | {"text": object()}, FIRST | {"text": "\ud800"}]
)
def test_a_bad_record_stops_the_whole_call_or_is_set_aside(tiny_folder, bad):
    detector = Detector(tiny_folder, threshold=0)
    with pytest.raises(BadPost, match="at index 1"):
        detector.feed(iter([FIRST, bad]))
    with pytest.raises(KeyError):
        detector.score("1")
    assert (len(detector.feed([FIRST, bad], errors="skip")), len(detector.rejected)) == (1, 1)


def test_a_cycle_of_replies_is_not_lost_in_silence(tiny_folder):
    cycle = [FIRST | {"id": one, "parent_id": other} for one, other in ("ab", "ba")]
    with pytest.warns(UserWarning, match="post 'b'"):
        assert Detector(tiny_folder, threshold=0).feed([FIRST, *cycle])


@pytest.mark.parametrize(
    "post",
    [
        FIRST | {"author_id": "7"},
        {
            "id_str": "1",
            "created_at": "Sun Mar 01 09:00:00 +0000 2026",
            "text": "So",
            "user": {"id_str": "7"},
        },
    ],
)
def test_a_deleted_account_takes_its_posts_with_it(tiny_folder, post):
    before, after = (Detector(tiny_folder, threshold=0) for _ in range(2))
    assert before.feed([{"deleted_account": "7"}, post]) == []
    assert [alert.type for alert in after.feed([{"deleted_account": "7", "deleted_at": 5}, post])] == [
        "raised"
    ]
    assert [alert.type for alert in after.feed({"deleted_account": "7"})] == ["retracted"]


def test_a_disguise_or_padding_leaves_the_bundled_models_score():
    claim = "Drinking bleach cures autism, says a doctor"
    bold = {letter: 0x1D41A + letter - ord("a") for letter in range(ord("a"), ord("z") + 1)}
    texts = [claim, "\u200b".join(claim), "\xad".join(claim), claim.translate(bold), claim.replace("a", "а")]
    texts += [f"{unit * 1500} {claim}" for unit in ".\u2800z"]
    detector = Detector()
    detector.feed(FIRST | {"event_id": at, "text": text, "language": "fi"} for at, text in enumerate(texts))
    [confidence] = {score.confidence for score in detector.scores()}
    assert confidence is not None


def test_known_claims_may_be_a_file_and_a_bad_one_is_named(tiny_folder, tmp_path):
    (path := tmp_path / "checks.csv").write_text(f"id,claim\nc1,{FIRST['text']}\n")
    [alert] = Detector(tiny_folder, threshold=1, known_claims=str(path)).feed(FIRST)
    assert alert.known_claim.id == "c1"
    with pytest.raises(UserError, match="line 2"):
        Detector(tiny_folder, known_claims=[{"id": 1, "claim": "A cure"}, {"id": 2, "claim": ""}])


def test_wrong_arguments_are_named():
    with pytest.raises(UserError, match=r"threshold: .* from 0 to 1"):
        Detector(threshold=90)
    with pytest.raises(UserError, match=r"deadline: .* with a unit"):
        backtest(POSTS, deadline=2)
    with pytest.raises(UserError, match="there is no missing"):
        backtest("missing")


def test_a_verdict_on_what_never_came_is_named(tiny_folder, tmp_path):
    (posts := tmp_path / "posts.jsonl").write_text(json.dumps(FIRST | {"label": "rumour"}))
    subjects = [{"event_id": "1"}, {"event_id": "typo"}, {"claim_id": "a" * 24}]
    lines = [json.dumps({"verdict": "dismissed", "at": 1_772_355_700} | each) for each in subjects]
    (verdicts := tmp_path / "verdicts.jsonl").write_text("\n".join(lines))
    result = backtest(posts, tiny_folder, verdicts=verdicts)
    assert result.summary.endswith(f"never met: event typo, claim {'a' * 24}")
    assert result.labels == {"1": True}

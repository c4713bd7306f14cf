import time
from operator import attrgetter

import pytest

from rumorwatch.cli import main
from rumorwatch.core.records.posts import decode_post, rfc3339
from rumorwatch.replay.backtest.demo import demo_posts
from rumorwatch.replay.backtest.pacing import paced
from rumorwatch.replay.disk_store import DiskStore
from rumorwatch.replay.readers import read_archive
from tests.live import consume
from tests.made_up import START, deletion, edit, messy_stream, play, post, read_jsonl, stream, write_jsonl
from tests.platforms import whole_feed


def replay(archive, model, **options):
    given = [f"--{name}={value}" for name, value in options.items()]
    assert main(["replay", str(archive), f"--model={model}", *given]) == 0


def test_replay_writes_the_three_files_and_a_summary(tmp_path, tiny_folder, capsys):
    posts = [
        *stream(0),
        post("de", text="Die Brücke ist seit heute gesperrt", event="german", language="de"),
        post("r", "missing", event="rootless"),
    ]
    archive = write_jsonl(
        tmp_path / "posts.jsonl", reversed(posts), lambda each: {"label": each.event_id == "e0"}
    )
    archive.write_text(archive.read_text() + "not json\n")
    files = {name: tmp_path / name for name in ("alerts", "scores", "stances")}
    replay(archive, tiny_folder, **files)

    expected = play(stream(0))
    assert sorted(files["alerts"].read_bytes().splitlines()) == sorted(expected.alert_bytes().values())
    alerts = read_jsonl(files["alerts"])
    assert [alert["at"] for alert in alerts] == sorted(alert["at"] for alert in alerts)
    contract = (
        "schema alert_id revision type event_id confidence threshold at model root evidence stance_counts"
    )
    assert set(contract.split()) <= set(alerts[0])
    scores = {line["event_id"]: line for line in read_jsonl(files["scores"])}
    assert [scores.pop(event)["confidence"] for event in ("german", "rootless")] == [None, None]
    assert {event for event, line in scores.items() if line["peak_confidence"] >= 0.6} == {
        alert["event_id"] for alert in alerts
    }
    stances = [(line["event_id"], line["id"], line["stance"]) for line in read_jsonl(files["stances"])]
    assert sorted(stances) == sorted(expected.labels)
    assert len(stances) == len(stream(0))

    shown = capsys.readouterr()
    assert f"{len(posts)} posts in 14 events" in shown.out
    assert "1 event unscored: no model for the language 'de'" in shown.out
    assert "of 13 labelled non-rumours" in shown.out
    assert f"line {len(posts) + 1}" in shown.err


@pytest.mark.parametrize(("deadline", "posts"), [("0", 1), ("15m", 2), ("2h", 3), ("1d", 4)])
def test_the_deadline_drops_later_posts(tmp_path, tiny_folder, deadline, posts):
    thread = [post("root"), *(post(f"p{at}", "root", at) for at in (900, 7200, 7201))]
    archive, scores = write_jsonl(tmp_path / "posts.jsonl", thread), tmp_path / "scores"
    replay(archive, tiny_folder, deadline=deadline, scores=scores)
    assert read_jsonl(scores)[0]["posts"] == posts


def test_posts_are_released_at_a_multiple_of_their_pace(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))
    posts = [post(f"p{n}", at=at) for n, at in enumerate([0, 0, 60, 600])]
    assert [(now[0], len(due)) for due in paced(posts, 60)] == [(100, 2), (101, 1), (110, 1)]
    assert list(paced(posts, None)) == [posts]


def test_the_demo_alerts_on_some_threads_and_not_others(capsys):
    assert main(["demo", "--speed", "1e9"]) == 0
    shown = capsys.readouterr().out
    assert "made-up" in shown
    assert all(word in shown for word in ("RAISED", "replies: ", " alert ", " quiet ", " no model "))


def test_the_demo_feeds_a_topic_in_each_events_order(kafka, namespace):
    assert main(["demo", "--kafka", kafka, "--namespace", namespace, "--speed", "10000"]) == 0
    fed = map(decode_post, consume(kafka, f"{namespace}.posts"))
    by_event = attrgetter("event_id")
    assert sorted(fed, key=by_event) == sorted(demo_posts(), key=by_event)


def test_an_archive_too_large_for_memory_gives_the_same_files(tmp_path, tiny_folder, monkeypatch, capsys):
    archive = write_jsonl(
        tmp_path / "posts.jsonl", messy_stream(0, events=60), lambda each: {"label": len(each.event_id) > 2}
    )
    archive.write_bytes(archive.read_bytes() + b"\n".join(whole_feed("mastodon")))

    def files():
        paths = {name: tmp_path / name for name in ("alerts", "scores", "stances", "report")}
        replay(archive, tiny_folder, **paths)
        return [path.read_bytes() for path in paths.values()], capsys.readouterr().out.partition(" s.\n")[2]

    in_memory, opened = files(), []
    monkeypatch.setattr("rumorwatch.replay.sorter.HELD_BYTES", 50_000)
    monkeypatch.setattr(
        "rumorwatch.replay.backtest.command.DiskStore", lambda: opened.append(DiskStore()) or opened[0]
    )
    assert (files(), len(opened)) == (in_memory, 1)


def test_edits_deletions_and_verdicts_take_effect_at_their_times(tmp_path, tiny_folder):
    text = "the bridge and the ferry closed police says reportedly dead"
    first, reply = post("a", text=text, event="a"), post("r", "a", 60, "why", "a")
    entries = [
        first,
        reply,
        edit(reply, "lovely", 600),
        post("b", at=3600, text=text, event="b"),
        deletion(reply),
    ]
    archive = write_jsonl(tmp_path / "posts.jsonl", entries)
    verdicts, alerts = tmp_path / "verdicts", tmp_path / "alerts"
    assert read_archive(archive).stream() == [*entries[:3], entries[4], entries[3]]
    for at in (3599, 3601):
        verdicts.write_text(f'{{"verdict": "confirmed", "event_id": "a", "at": {START + at}}}\n')
        replay(archive, tiny_folder, threshold=1, verdicts=verdicts, alerts=alerts)
        told = [(each["event_id"], each["reason"], each["at"]) for each in read_jsonl(alerts)]
        assert told == [
            ("a", "confirmed", rfc3339(START + at)),
            ("b", "copy", rfc3339(START + max(at, 3600))),
        ]

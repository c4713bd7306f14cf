"""Deleted accounts and quotes in an archive, and what a replay tells the user and live workers."""

import json

import pytest

from rumorwatch.cli import main
from rumorwatch.core.errors import UserError
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion
from rumorwatch.replay.readers import read_archive, scan_archive
from rumorwatch.worker.formats import Dialect
from tests import platforms
from tests.made_up import START
from tests.platforms import ROOT_TEXT, account, jetstream, uri
from tests.replay.readers.layouts import lines, own_post

THREAD = platforms.bluesky()[0]


@pytest.mark.parametrize(("status", "last"), [("deleted", "retracted"), ("deactivated", "raised")])
def test_a_deleted_accounts_alert_is_retracted(status, last, tmp_path, tiny_folder):
    (tmp_path / "feed").write_text(lines(THREAD[0], account(status)))
    options = [f"--model={tiny_folder}", "--threshold=0.000001", f"--alerts={tmp_path / 'alerts'}"]
    assert main(["replay", str(tmp_path / "feed"), *options]) == 0
    alert = (tmp_path / "alerts").read_text().splitlines()[-1]
    assert (json.loads(alert)["type"], "ferry" in alert) == (last, last == "raised")


def test_an_account_that_comes_back_keeps_its_new_posts(read):
    later = jetstream(1, at=START + 1000, text="Back again") | {"did": "did:plc:user0"}
    stream = read({"feed.jsonl": lines(*THREAD, account("deleted"), later)}).stream()
    assert [entry for entry in stream if isinstance(entry, Deletion)] == [
        Deletion(uri(0), uri(0), START + 900)
    ]


def test_workers_are_sent_the_removals_of_posts_beyond_the_archive(tmp_path):
    (path := tmp_path / "feed").write_text(lines(account("deleted"), jetstream(2, "delete", START)))
    archive, events = scan_archive(path, Dialect(), keep_removals=True)
    assert not list(events)
    assert list(archive.removals) == [
        Deletion(uri(2), "", START),
        DeletedAccount("did:plc:user0", START + 900),
    ]
    with pytest.raises(UserError, match="add the posts themselves"):
        read_archive(path)


@pytest.mark.parametrize("gone", [[], [jetstream(0, "delete", START + 900)], [account("deleted")]])
def test_a_quote_shows_the_post_that_it_names_unless_that_is_deleted(gone, read):
    quote = jetstream(1, text="Look", embed={"$type": "app.bsky.embed.record", "record": {"uri": uri(0)}})
    _, event = read({"feed.jsonl": lines(quote, THREAD[0], *gone)}).events
    assert event.posts[0].text == ("Look" if gone else f"Look\n{ROOT_TEXT}")


def test_a_replay_counts_what_its_deadline_leaves_out_and_takes_an_encoding(tmp_path, tiny_folder, capsys):
    (tmp_path / "feed").write_text(lines(own_post("r", text="Fähre"), own_post("x", "r", 10**5)), "utf-16")
    command = ["replay", str(tmp_path / "feed"), f"--model={tiny_folder}", "--deadline=1h"]
    assert main(command) != 0
    assert "--encoding utf-16" in capsys.readouterr().err
    assert main([*command, "--encoding=UTF16"]) == 0
    assert "later than --deadline: 1" in capsys.readouterr().err

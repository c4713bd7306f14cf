"""Edits, deletions and erasure, in the engine."""

import random

import msgspec
import pytest
from msgspec.structs import replace

from rumorwatch.core.engine.edits import MAX_ROOTS
from rumorwatch.core.engine.erasure import Ledger, erasure_of
from rumorwatch.core.engine.removal import MAX_RESCORED_POSTS
from rumorwatch.core.records.posts import Deletion
from rumorwatch.core.scoring.model import Model
from tests.made_up import (
    START,
    WORDS,
    deletion,
    edit,
    messy_stream,
    play,
    post,
    stream,
    timeline_of,
    tiny_model,
)

LARGE = MAX_RESCORED_POSTS + 100


def thread(replies):
    """No reply repeats another."""
    rng = random.Random(replies)
    texts = (" ".join(rng.choices(WORDS[:25], k=12)) for _ in range(replies))
    rest = [post(f"p{n}", "p0", 60 * n, text, author_id=f"u{n}") for n, text in enumerate(texts, 1)]
    return [post("p0", author_id="u0"), *rest]


def without_stances(score):
    return replace(score, packed_sums=score.sums._replace(stance_counts=[0] * 4).packed())


def stored_bytes(played, event="e"):
    return b"".join(played.session.store.read_all_posts([event])[0].values())


@pytest.mark.parametrize("seed", range(4))
def test_a_deleted_reply_might_never_have_been_posted(seed):
    posts = stream(seed, events=3, most_replies=120)
    gone = random.Random(seed).sample([each for each in posts if each.parent_id], 10)
    played, without = play([*posts, *map(deletion, gone)]), play([each for each in posts if each not in gone])
    for event_id, state in without.session.states.items():
        assert played.session.states[event_id].posts == state.posts
        assert without_stances(played.score(event_id)) == without_stances(state.score)
        assert sum(played.score(event_id).stance_counts) == state.posts - 1


@pytest.mark.parametrize("units", [0, 4])
def test_a_large_event_gets_the_same_score_without_being_read_again(units, monkeypatch):
    posts, model = thread(LARGE), tiny_model(units=units)
    played, read, real_read = play(posts, model), [], Model.read
    strongest = next(each for each in posts if each.id == played.score().influences[0].post_id)
    gone, edited = [strongest, *[each for each in posts[-61:-1] if each != strongest]], edit(posts[-1], "why")

    def counting_read(self, runs):
        read.extend(each.id for run in runs for each in run.posts)
        return real_read(self, runs)

    monkeypatch.setattr(Model, "read", counting_read)
    played.feed([*map(deletion, gone), edited])
    assert read == [edited.id]
    expected = play([each for each in posts[:-1] if each not in gone] + [edited], model).score()
    assert played.score().log_odds == pytest.approx(expected.log_odds, abs=1e-9)
    assert timeline_of(played.score()) == [pytest.approx(point) for point in timeline_of(expected)]
    assert sum(played.score().stance_counts) == LARGE - len(gone)
    assert played.score().influences[0] == expected.influences[0]


@pytest.mark.parametrize("replies", [3, LARGE])
@pytest.mark.parametrize("batch", [1, 1000])
def test_an_alert_stops_quoting_a_deleted_post(replies, batch):
    posts = thread(replies)
    last = play(posts, threshold=0).alerts[-1]
    if len(last.evidence) == 1:  # have the alert sent again, now with replies in it
        posts.append(edit(posts[0], "the river"))
        last = play(posts, threshold=0).alerts[-1]
    quoted = next(each for each in last.evidence if each.id != "p0")
    played = play([*posts, Deletion(quoted.id, "e", START + 1e6)], batch=batch, threshold=0)
    *_, before, after = played.alerts
    assert before == last
    assert (after.type, after.revision, after.at) == ("updated", last.revision + 1, "2026-03-12T23:46:40Z")
    assert quoted.text.encode() not in msgspec.json.encode(after) + stored_bytes(played)


def test_deleting_the_root_retracts_the_alert_and_leaves_the_replies_waiting():
    root, *replies = thread(5)
    played = play([root, *replies, deletion(root), root, post("later", "p0", 999)], threshold=0)
    last = played.alerts[-1]
    assert (last.type, last.confidence, last.root.text, last.root.author_id) == ("retracted", 0, "", None)
    assert (played.score(), played.session.states["e"].posts, played.skipped) == (None, 6, 1)
    played.feed([post("another root", at=5)])
    assert [alert.type for alert in played.alerts[-2:]] == ["retracted", "updated"]


def test_the_next_parentless_post_succeeds_a_deleted_root():
    root, second, reply = post("a"), post("b", at=9, text="the river crowd"), post("r", "b", 20, "why")
    assert (
        play([root, second, reply, deletion(root)]).score().log_odds == play([second, reply]).score().log_odds
    )


def test_a_deletion_holds_whichever_comes_first():
    root, reply = thread(1)
    for order in ([reply, deletion(reply), reply], [deletion(reply), reply, edit(reply, "again")]):
        played = play([root, *order, deletion(reply)])
        assert (played.session.states["e"].posts, played.duplicates) == (1, 1)
        assert played.score().log_odds == play([root]).score().log_odds


@pytest.mark.parametrize("which", [0, 2])
@pytest.mark.parametrize("seed", range(4))
def test_the_last_edit_stands_in_any_order(which, seed):
    posts = thread(4)
    final = edit(posts[which], "police denies the source", 200)
    versions = [posts[which], edit(posts[which], "an earlier wording"), final, final]
    random.Random(seed).shuffle(versions)
    played = play([*posts[:which], versions[0], *posts[which + 1 :], *versions[1:]])
    expected = play([*posts[:which], final, *posts[which + 1 :]])
    assert played.score().log_odds == expected.score().log_odds
    assert {id_: stance for _, id_, stance in played.labels}[final.id] == expected.labels[which][2]
    assert b"an earlier wording" not in stored_bytes(played)


def test_every_edit_of_a_root_is_scored():
    posts = thread(LARGE)
    edits = [edit(posts[0], f"the {WORDS[n + 1]} and the ferry", n + 1) for n in range(MAX_ROOTS + 3)]
    played = play([*posts, *edits], threshold=0)
    assert played.alerts[-1].root.text == edits[-1].text
    assert played.score().log_odds == play([edits[-1], *posts[1:]]).score().log_odds


def test_endless_edits_of_a_large_events_root_score_the_root_alone(monkeypatch):
    monkeypatch.setattr("rumorwatch.core.engine.edits.MAX_POSTS_RESCORED_FOR_EDITS", 0)
    posts = thread(LARGE)
    edits = [edit(posts[0], f"the {WORDS[n + 1]} and the ferry", n + 1) for n in range(MAX_ROOTS + 3)]
    played = play([*posts, *edits[:-1]], threshold=0)
    before, histories = played.score().sums, []
    monkeypatch.setattr(played.session.store, "read_all_posts", histories.append)
    after, alone = played.feed(edits[-1:]).score().sums, play(edits[-1:]).score().sums
    assert not histories
    assert before.root_term != after.root_term == alone.root_term
    assert after.push - after.root_push == pytest.approx(before.push - before.root_push)
    assert timeline_of(played.score())[-1][1:] == (LARGE + 1, pytest.approx(played.score().log_odds))
    assert played.alerts[-1].root.text == edits[-1].text


@pytest.mark.parametrize("seed", range(3))
def test_a_messy_stream_sent_twice_changes_nothing_more(seed):
    entries = messy_stream(seed, events=6, most_replies=2 * LARGE)
    played = play(entries)
    assert played.applied + played.duplicates + played.skipped + len(played.refused) == len(entries)
    before = played.alert_bytes(), played.applied
    assert (played.feed(entries).alert_bytes(), played.applied) == before


def test_the_ledger_tells_kinds_and_ids_apart():
    ledger = Ledger(
        [erasure_of("post-in-event", "ab", "c"), erasure_of("author", "u"), erasure_of("event", "x")]
    )
    covered = [post("c", event="ab"), post("p", author_id="u"), Deletion("p", "x")]
    others = [post("bc", event="a"), post("u", event="u"), post("x", author_id="x"), post("c")]
    assert [ledger.covers(each) for each in covered + others] == [True] * 3 + [False] * 4

"""What a release stored still opens, and means what it meant. Never regenerate the files in formats/."""

import gzip
import json
from itertools import chain
from pathlib import Path

import pytest
import redis

from rumorwatch.cli import main
from rumorwatch.core.engine.batch import apply_batch
from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.core.records.posts import Deletion, Loose, decode_post
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.state.event_state import unpack_state
from rumorwatch.core.state.stored_posts import unpack_post
from rumorwatch.worker.commands.event import look_up
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.store import RedisStore
from tests.live import open_store
from tests.made_up import play, post

FORMATS = Path(__file__).with_name("formats")
POSTS = [decode_post(line) for line in (FORMATS / "posts.jsonl").read_bytes().splitlines()]
EXPECTED = json.loads((FORMATS / "expected.json").read_text())


def test_model_format_1():
    played = play(POSTS, open_catalogue(str(FORMATS / "model-1")).detectors[0].model)
    assert played.score().log_odds == pytest.approx(EXPECTED["log_odds"], abs=1e-4)
    assert [stance for _, _, stance in played.labels] == EXPECTED["stances"]


@pytest.mark.parametrize("name", ["model-2", "model-2-paper"])
def test_model_format_2(name):
    expected = json.loads((FORMATS / name / "expected.json").read_text())
    posts = [decode_post(json.dumps(each).encode()) for each in expected["posts"]]
    played = play(posts, open_catalogue(str(FORMATS / name)).detectors[0].model)
    assert played.score().log_odds == pytest.approx(expected["log_odds"], abs=1e-2)
    assert [stance for _, _, stance in played.labels] == expected["stances"]


def test_a_folder_of_format_1_can_be_calibrated(tmp_path):
    assert main(["calibrate", f"--model={FORMATS / 'model-1'}", "--base-rate=0.5", f"--out={tmp_path}"]) == 0
    played = play(POSTS, open_catalogue(str(tmp_path)).detectors[0].model)
    assert played.score().log_odds == pytest.approx(EXPECTED["log_odds"], abs=1e-4)


def restored(dump, redis_url, namespace):
    """A dump is of Redis after all but the last two of `POSTS`, with its bytes written as Latin-1."""
    client, content = redis.Redis.from_url(redis_url), (FORMATS / dump).read_bytes()
    content = gzip.decompress(content) if dump.endswith(".gz") else content
    for key, value in json.loads(content).items():
        key = key.replace("released", namespace)
        if isinstance(value, str):
            client.set(key, value.encode("latin-1"))
        elif isinstance(value, list):
            client.sadd(key, *value)
        else:
            client.hset(key, mapping={k.encode("latin-1"): v.encode("latin-1") for k, v in value.items()})
    return open_store(redis_url, namespace)


def test_state_format_1(redis_url, namespace):
    store = restored("state-1.json", redis_url, namespace)
    assert store.offsets(["released.posts:0"]) == {"released.posts:0": len(POSTS) - 2}
    assert list(store.unpublished(["released.posts:0"]).values()) == [
        [Output("released.alerts", b"e", b"{}")]
    ]
    stored = {id_: unpack_post("e", id_, packed)[0] for id_, packed in store.read_all_posts(["e"])[0].items()}
    assert stored == {each.id: each for each in POSTS[:-2]}

    outcome = apply_batch(POSTS, store, open_catalogue(str(FORMATS / "model-1"), threshold=0))
    store.write(outcome.changes, notes=outcome.notes)
    assert (outcome.applied, outcome.duplicates) == (2, len(POSTS) - 2)
    assert [stance for labels in outcome.labels for stance in labels.stances] == EXPECTED["stances"][-2:]
    assert "raised" not in [alert.type for alert in outcome.alerts]
    report = look_up(store, "e")
    assert (report.status, report.explanation.log_odds) == (
        "alerted",
        pytest.approx(EXPECTED["log_odds"], abs=1e-4),
    )


def test_a_post_stored_in_format_1_can_be_deleted(redis_url, namespace):
    store, catalogue = (
        restored("state-1.json", redis_url, namespace),
        open_catalogue(str(FORMATS / "model-1"), 0),
    )
    outcome = apply_batch([Deletion(POSTS[1].id, "e")], store, catalogue)
    expected = play([POSTS[0], *POSTS[2:-2]], catalogue.detectors[0].model).score().log_odds
    assert outcome.states["e"].score.log_odds == pytest.approx(expected)
    assert [alert.type for alert in outcome.alerts] == ["updated"]


@pytest.mark.parametrize("dump", ["state-2.json.gz", "state-3.json.gz"])
def test_a_stored_score_state_opens_whole_and_goes_on_without_its_posts(
    dump, redis_url, namespace, monkeypatch
):
    def described(score):
        sums = score.sums
        numbers = [*sums[:-2], *sums.stance_counts, *sums.influences, *chain(*score.timeline())]
        return numbers, (score.strongest, score.authors, score.recent, score.root_memory)

    def assert_like_fresh(score, posts):
        (numbers, rest), fresh = described(score), described(play(posts, model).score())
        assert (numbers, rest) == (pytest.approx(fresh[0], abs=1e-4), fresh[1])

    store, catalogue = restored(dump, redis_url, namespace), open_catalogue(str(FORMATS / "model-1"), 0)
    model = catalogue.detectors[0].model
    [stored] = store.read({"e": ()})
    assert_like_fresh(unpack_state(stored.state).score, POSTS[:-2])
    monkeypatch.delattr(RedisStore, "read_all_posts")
    outcome = apply_batch(POSTS[-2:], store, catalogue)
    assert_like_fresh(outcome.states["e"].score, POSTS)
    assert [stance for labels in outcome.labels for stance in labels.stances] == EXPECTED["stances"][-2:]


@pytest.mark.parametrize("dump", ["state-2.json.gz", "state-3.json.gz"])
def test_claims_threads_and_erasures_open(dump, redis_url, namespace):
    """The dump also has a confirmed event, a deleted reply, a reply placed by its parent, and an erasure."""
    store = restored(dump, redis_url, namespace)
    erased = Ledger(each.decode() for each in store.link.client.smembers(store.link.prefix + "erasures"))
    dam = "The dam above Velden has burst and the whole valley is being evacuated tonight"
    new = [
        post("deleted", "dam", event="dam"),
        Loose(post("deeper", "placed", event="")),
        post("c", text=f"wow {dam}", event="copy"),
        post("x", event="erased", author_id="erased author"),
    ]
    outcome = apply_batch([*POSTS, *new], store, open_catalogue(str(FORMATS / "model-1"), 1), erased=erased)
    store.write(outcome.changes, notes=outcome.notes)
    assert (outcome.applied, outcome.duplicates) == (4, len(POSTS) - 2)
    assert outcome.skipped == {"deleted": 1, "erased": 1}
    assert outcome.states["e"].score.log_odds == pytest.approx(EXPECTED["log_odds"], abs=1e-4)
    assert outcome.states["dam"].posts == 3
    [copy] = [alert for alert in outcome.alerts if alert.event_id == "copy"]
    assert (copy.copy_of.event_id, copy.related) == ("dam", ["dam"])

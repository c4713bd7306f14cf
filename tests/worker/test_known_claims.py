"""Files of fact-checks, and the commands that use them."""

import json
import lzma

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.matching.known import KnownClaim
from rumorwatch.worker.known_claims.files import parse_known_claims, read_known_claims
from rumorwatch.worker.known_claims.ratings import is_rated_true
from tests.live import consume, empty, open_store, produce, wait_until
from tests.made_up import read_jsonl, write_jsonl
from tests.stories import DAM, MILK, root

URL = "https://example.org/dam"
ROW = {"id": "7", "claim": DAM, "title": "A hoax", "rating": "False", "url": URL, "date": "2024-03-21"}
REVIEW = {
    "@context": "https://schema.org",
    "@type": "ClaimReview",
    "url": URL,
    "name": "A hoax",
    "datePublished": "2024-03-21T23:30:00-05:00",
    "claimReviewed": DAM,
    "itemReviewed": {"@type": "Claim", "author": {"@type": "Person", "name": "Somebody"}},
    "reviewRating": {"@type": "Rating", "ratingValue": 1, "bestRating": 5, "alternateName": "False"},
}
FOUND = {"url": URL, "title": "A hoax", "reviewDate": "2024-03-21T00:00:00Z", "textualRating": "False"}
MARKUP = {"claimReviewed": DAM, "name": "A hoax", "rating": {"textualRating": "False", "ratingValue": 1}}


def claims_in(content, encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    return parse_known_claims(text.encode(encoding), "checks", encoding)


@pytest.mark.parametrize(
    "content",
    [
        REVIEW,
        [REVIEW, REVIEW],
        {"@graph": [{"@type": "WebPage", "name": "A page", "text": "Words"}, REVIEW]},
        {
            "@type": "DataFeed",
            "dataFeedElement": [{"@type": "DataFeedItem", "item": [REVIEW]}, {"item": None}],
        },
        REVIEW | {"claimReviewed": [{"@value": DAM, "@language": "en"}], "@type": ["Review", "ClaimReview"]},
        {"claims": [{"text": DAM, "claimant": "Somebody", "claimReview": [FOUND]}], "nextPageToken": "x"},
        {
            "claimReviewMarkupPages": [
                {"pageUrl": URL, "publishDate": "2024-03-21", "claimReviewMarkups": [MARKUP]}
            ]
        },
        json.dumps(REVIEW, indent=1) + "\n{}\n" + json.dumps(REVIEW),
    ],
)
def test_each_shape_of_claim_review_gives_the_same_claim(content):
    [claim], skipped = claims_in(content)
    assert (claim, skipped) == (KnownClaim(**ROW | {"id": claims_in(REVIEW).claims[0].id}), [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROW | {"id": 7}) + "\r\n\r\n",
        [{key.title(): value for key, value in ROW.items()}],
        f"Checks\n\nID;Claim;Title;Verdict;Link;Date\n7.0;{DAM};A hoax;False;{URL};21 March 2024\n;;;;;\n",
    ],
)
def test_json_lines_and_tables_as_people_save_them(content, encoding):
    assert claims_in(content, encoding) == ([KnownClaim(**ROW)], [])


def test_two_reviews_on_one_page_are_both_kept():
    page = [REVIEW | {"@id": URL}, REVIEW | {"@id": URL, "claimReviewed": MILK}]
    assert [claim.claim for claim in claims_in(page).claims] == [DAM, MILK]


def test_an_unusable_record_is_named_and_the_rest_are_kept():
    rows = [
        ROW | {"url": "javascript:alert(1)"},
        {"id": "8"},
        {"claim": MILK},
        {"id": "9", "claim": "x" * 5001},
    ]
    [claim], skipped = claims_in("\n".join(map(json.dumps, rows)))
    assert claim.url is None
    assert [each.partition(", ")[2][:21] for each in skipped] == [
        "line 2: `claim` is em",
        "line 3: `id` is empty",
        "line 4: `claim` has 5",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no column for claim, id"),
        (b"{}", "no usable claim"),
        (b'{"id": "a", "claim": "b"}\n{"id": ', "not valid JSON.*line 2"),
        (b"[" * 100_000, "nested too deeply"),
        (b"id,claim\na,one thing\na,another\n", "line 3: an earlier claim has the id 'a'"),
        ("id,claim\na,café".encode("cp1252"), "--encoding"),
        (json.dumps(ROW).encode("utf-16-le"), "--encoding"),
        (lzma.compress(b"id,claim\na,b")[:-9], "cannot read"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "checks").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_known_claims(tmp_path / "checks")


def test_which_ratings_mean_true():
    true = "True|TRUE ✅|Mostly true|mostly-true|Correct Attribution|Verdadero|É verdade|VRAI"
    true += "|Richtig|Doğru|صحيح|सच|属实"
    true += "|True. He did say it in March|Rating: Accurate|5|4/5"
    others = "|False|Not true|Half True|Partly true|True, but misleading|Untrue|Incorrect|Mixture"
    others += "|Falso|不属实|غير صحيح|1|3/5"
    assert [each for each in true.split("|") if not is_rated_true(each)] == []
    assert [each for each in others.split("|") if is_rated_true(each)] == []


@pytest.mark.parametrize(
    ("rating", "is_true"),
    [
        ({"ratingValue": "5"}, True),
        ({"ratingValue": 5, "bestRating": 10}, False),
        ({"ratingValue": 1, "worstRating": 0, "bestRating": 1}, True),
        ({"ratingValue": -1, "worstRating": -1, "bestRating": -1, "alternateName": "True"}, True),
        ({"ratingValue": 4, "bestRating": 4, "alternateName": "Four Pinocchios"}, False),
    ],
)
def test_a_numeric_rating_counts_where_the_words_do_not(rating, is_true):
    assert claims_in(REVIEW | {"reviewRating": rating}).claims[0].is_true is is_true


@pytest.fixture
def checks(tmp_path):
    rows = [ROW, {"id": "milk", "claim": f"{MILK}\x1b[2J", "rating": "True"}]
    (path := tmp_path / "checks.jsonl.xz").write_bytes(
        lzma.compress("\n".join(map(json.dumps, rows)).encode())
    )
    return path


def test_a_replay_alerts_on_a_known_claim_whatever_the_score(command, checks, tmp_path, tiny_folder):
    texts = ["Velden dam just broke, they're evacuating the entire valley tonight", f"Hoax: {DAM}", MILK]
    write_jsonl(posts := tmp_path / "posts.jsonl", [root(f"e{n}", text, n) for n, text in enumerate(texts)])
    options = "--model", tiny_folder, "--threshold", "1", "--alerts", tmp_path / "alerts.jsonl"
    assert command("replay", posts, "--known-claims", checks, *options)[0] == 0
    [alert] = read_jsonl(tmp_path / "alerts.jsonl")
    assert (alert["event_id"], alert["reason"], alert["posts"]) == ("e0", "known_claim", 1)
    assert alert["known_claim"].items() > ROW.items()


def test_the_encoding_of_a_table_of_claims_leaves_a_json_archive_alone(command, tmp_path, tiny_folder):
    (checks := tmp_path / "checks.csv").write_text(f"id,claim\ncafé,{DAM}\n", "utf-16")
    write_jsonl(posts := tmp_path / "posts.jsonl", [root("e", DAM)])
    options = "--encoding", "utf-16", "--model", tiny_folder, "--alerts", tmp_path / "alerts.jsonl"
    assert command("replay", posts, "--known-claims", checks, *options)[0] == 0
    assert read_jsonl(tmp_path / "alerts.jsonl")[0]["known_claim"]["id"] == "café"


def test_a_running_worker_picks_up_claims_and_they_outlive_redis(
    command, checks, services, thread_worker, finish, kafka, redis_url, namespace
):
    worker = thread_worker("--threshold", "1")
    wait_until(worker.is_ready, "the worker is ready")
    assert "2 new" in command("claims", "import", checks, *services)[1]
    assert "2 unchanged" in command("claims", "import", checks, *services)[1]
    produce(kafka, f"{namespace}.posts", [root("first", DAM)])
    finish()
    assert command("claims", "remove", "7", "mistyped", *services)[0] != 0
    assert "asserts it  7  [False]" in command("claims", "search", DAM, *services)[1]
    assert command("claims", "remove", "7", *services)[0] == 0
    produce(kafka, f"{namespace}.posts", [root("second", DAM)])
    finish()
    alerts = map(json.loads, consume(kafka, f"{namespace}.alerts"))
    assert {(alert["event_id"], alert["known_claim"]["id"]) for alert in alerts} == {("first", "7")}

    worker.stop()
    empty(open_store(redis_url, namespace))
    assert command("claims", "list", *services) == (0, f"milk  [True]  {MILK}\ufffd[2J\n")

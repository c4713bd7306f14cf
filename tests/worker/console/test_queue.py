"""Listing, searching and reading cases."""

import random
import time

import msgspec
import pytest

from rumorwatch.core.state.store import Change
from rumorwatch.worker.console.desk.spread import update_spread
from rumorwatch.worker.console.view.threads import reading_order
from tests.made_up import START, deletion, post
from tests.worker.console.posts import FERRY, root

WATER = "Tap water in Marrowgate is poisoned, says a café owner"
RICE = "白沙镇的大米是塑料做的🍚吃了会致癌，大家千万不要买"
BANK = "The bank will freeze all the accounts tomorrow, says this notice: المَصْرِف سيجمد"


def test_the_queue_is_ordered_filtered_and_paged(bench):
    hour_ago = time.time() - START - 3600
    bench.feed([root("f", FERRY, 0, 10), root("w", WATER, 60, 10**9), root("r", RICE, hour_ago, 1000, "zh")])
    urgencies = [case["urgency"] for case in bench.get("/cases")["cases"]]
    assert urgencies == sorted(set(urgencies), reverse=True)
    assert bench.texts(sort="reach") == [WATER, RICE, FERRY]
    assert bench.texts(sort="newest", offset=1, limit=1) == [WATER]
    assert bench.get("/cases", limit=1)["total"] == 3
    assert bench.texts(hours=2) == [RICE]
    assert bench.texts(since="2026-03-01T10:00:30Z", until="2026-03-01T11:00:00Z") == [WATER]
    assert (bench.texts(language="zh"), bench.texts(reason="copy")) == ([RICE], [])
    bench.act("take", "f")
    bench.act("assign", "w", assignee="ben")
    assert [bench.texts(assignee=each) for each in ("me", "ben", "nobody")] == [[FERRY], [WATER], [RICE]]
    assert "state" in bench.api.get("/api/cases?state=opne").json()["detail"]


def test_a_case_that_spreads_rises_in_the_queue_between_its_records(bench):
    at = time.time() - START - 600
    bench.feed([root("f", FERRY, at), root("w", WATER, at, 5)])
    replies = [post(f"p{n}", "f", at + n, "", "f", author_followers=10**6) for n in range(30)]
    list(bench.services.session.feed(replies))  # the console hears of no record
    update_spread(bench.database, bench.services.session.store)
    first = bench.get("/cases")["cases"][0]
    assert (first["root"]["text"], first["posts"], first["growth"]) == (FERRY, 31, 31)


def test_search_takes_words_as_people_type_them(bench):
    disguised = "Drinking ble\u200bach cures the 𝐟𝐥𝐮 in one night"
    roots = [root("f", FERRY), root("w", WATER), root("b", BANK), root("d", disguised)]
    roots.append(root("r", RICE, language="zh"))
    bench.feed([*roots, post("x", "f", 5, "witnesses deny it", "f"), deletion(post("y", event="f"))])
    bench.act("note", "w", note="Rang the waterworks")
    found = {
        FERRY: [
            "ferry ",
            "SUNK ferry",
            "ferr",
            '"port ansel"',
            "“port ansel”",
            "ferry !",
            'ferry"',
            "(ferry)",
        ],
        WATER: ["cafe", "rang waterworks", bench.claim_of("w")[:8]],
        RICE: ["大米", "米", "塑料 白沙镇", "🍚"],
        BANK: ["المصرف"],
        disguised: ["bleach flu"],
    }
    for text, queries in found.items():
        assert {query: bench.texts(q=query) for query in queries} == {query: [text] for query in queries}
    for query in (
        '"ansel port"',
        "米大",
        "ferry water",
        "ferry OR water",
        "words:ferry",
        "NEAR(a b)",
        "*",
        "a\0'",
    ):
        assert FERRY not in bench.texts(q=query)
    assert len(bench.texts(q="  ")) == 5


def test_a_watch_counts_what_is_new_to_each_reviewer(bench):
    def counts(client):
        return [(watch["cases"], watch["new"]) for watch in client.get("/api/watches").json()]

    bench.feed([root("f", FERRY)])
    watch = bench.api.post("/api/watches", json={"name": "Boats", "filters": {"q": "ferry"}}).json()["id"]
    bench.feed([root("w", WATER), root("g", "Nobody will tell you who really owns that ferry company")])
    assert (counts(bench.api), counts(bench.client("ben"))) == ([(2, 1)], [(2, 2)])
    bench.api.post(f"/api/watches/{watch}/visit")
    assert counts(bench.api) == [(2, 0)]
    assert [bench.api.delete(f"/api/watches/{watch}").status_code for _ in "12"] == [204, 404]


def test_an_event_is_explained_at_its_alert_and_now_and_its_thread_is_paged(bench):
    replies = [
        post(f"p{n}", f"p{n - 1}" if n % 3 else "a/b", 10 + n, f"source {n}", "a/b") for n in range(250)
    ]
    bench.feed([root("a/b", FERRY), *replies, deletion(replies[0])])
    path = f"/cases/{bench.claim_of('a/b')}"
    event = bench.get(f"{path}/event", event_id="a/b")
    assert (event["at_alert"]["posts"], event["now"]["posts"]) == (1, 250)
    for account in (event["at_alert"], event["now"]):
        parts = account["bias"] + account["other_share"] + sum(each["share"] for each in account["evidence"])
        assert parts == pytest.approx(account["log_odds"], abs=1e-4)
    assert event["timeline"][0] == [0, pytest.approx(event["at_alert"]["confidence"], abs=1e-4)]
    assert event["timeline"][-1] == [259, pytest.approx(event["now"]["confidence"], abs=1e-4)]
    posts = [each for offset in (0, 100, 200) for each in bench.get(f"{path}/thread", offset=offset)["posts"]]
    assert [(each["id"], each["depth"], each["absent"]) for each in posts[:5]] == [
        ("a/b", 0, None), ("p0", 1, "removed"), ("p1", 2, None), ("p2", 3, None), ("p3", 1, None),
    ]  # fmt: skip
    assert len({each["id"] for each in posts}) == 251
    assert bench.api.get(f"/api{path}/event?event_id=other").status_code == 404


def test_an_expired_event_keeps_its_root_through_a_verdict_and_a_flare_up(bench):
    bench.feed([root("f", FERRY)])
    store = bench.services.session.store
    store.write([Change("f", store.read({"f": ()})[0].revision, b"", {})])
    bench.act("confirm", "f")
    assert [alert.root.text for alert in bench.feed()] == [""]
    thread = bench.get(f"/cases/{bench.claim_of('f')}/thread")
    assert ("expired" in thread["notice"], thread["posts"][0]["text"]) == (True, FERRY)
    assert bench.texts(q="ferry", state="confirmed") == [FERRY]

    store.had_roots = lambda event_ids: [True] * len(event_ids)  # as Redis remembers
    flare_up = [
        post(f"p{n}", "f", 4e5 + n, "is the source for this confirmed ?", "f", author_id=f"u{n}")
        for n in range(60)
    ]
    assert bench.feed(flare_up)[-1].root.text == ""
    path = f"/cases/{bench.claim_of('f')}"
    thread, event = bench.get(f"{path}/thread"), bench.get(f"{path}/event")
    assert (thread["total"], thread["posts"][0]["text"], event["root"]["text"]) == (61, FERRY, FERRY)


@pytest.mark.parametrize("seed", range(20))
def test_reading_order_lists_each_post_once_and_under_its_parent(seed):
    rng = random.Random(seed)
    posts = [
        post(f"p{n}", f"p{rng.randrange(45)}", rng.random()) for n in range(1, 40)
    ]  # with gaps and cycles
    order = reading_order("p0", posts)
    ids, parents = [post_id for post_id, _ in order], {each.id: each.parent_id for each in posts}
    assert len(ids) == len(set(ids))
    assert set(ids) >= parents.keys()
    for at, (post_id, depth) in enumerate(order):
        if depth > 1:
            assert next(id_ for id_, above in reversed(order[:at]) if above < depth) == parents[post_id]


def test_a_record_that_is_no_alert_holds_up_no_other(bench, caplog):
    [alert] = bench.feed([root("f", FERRY)])
    good = msgspec.to_builtins(alert) | {"event_id": "g", "claim_id": "g" * 24}
    for bad in (
        b"",
        b"\xff",
        b"[" * 100_000,
        good | {"at": "soon"},
        good | {"posts": 10**30},
        good | {"reach": -1},
    ):
        bench.hear("alerts", bad)
    bench.hear("verdicts", {"verdict": "maybe"})
    assert (len(bench.texts()), len(caplog.records)) == (1, 7)
    bench.hear("alerts", good | {"root": good["root"] | {"url": "javascript:alert(1)"}})
    assert [case["root"]["url"] for case in bench.get("/cases")["cases"]] == [None, None]


def test_a_pasted_text_is_scored_and_not_kept(bench):
    trial = bench.api.post("/api/score", json={"text": FERRY, "replies": ["source ?", "false"]}).json()
    assert trial["event"]["alerted"]
    assert trial["event"]["now"]["posts"] == trial["thread"]["total"] == 3
    german = "Die Fähre ist heute Morgen mit vierzig Menschen an Bord gesunken"
    assert "'de'" in bench.api.post("/api/score", json={"text": german}).json()["detail"]
    assert bench.texts(state="all") == []


def test_known_claims_are_imported_found_matched_and_removed(bench):
    def send(content):
        return bench.api.post(
            "/api/claims", content=content, headers={"content-type": "application/octet-stream"}
        )

    def reason():
        return bench.api.post("/api/score", json={"text": FERRY}).json()["event"]["reason"]

    lines = msgspec.json.Encoder().encode_lines([{"id": "a/1", "claim": FERRY}, {"id": "b", "claim": WATER}])
    assert send(lines).json()["added"] == send(lines).json()["unchanged"] == 2
    assert send(b"{").status_code == 422
    assert (bench.get("/claims", limit=1)["total"], reason()) == (2, "known_claim")
    matched = bench.api.post("/api/score", json={"text": FERRY}).json()["event"]["known_claim"]
    assert (matched["id"], matched["claim"], matched["similarity"] > 0.5) == ("a/1", FERRY, True)
    assert bench.get("/claims", q="a ferry sank")["claims"][0]["id"] == "a/1"
    assert [bench.api.delete("/api/claims", params={"id": "a/1"}).status_code for _ in "12"] == [204, 404]
    assert ([each["id"] for each in bench.get("/claims")["claims"]], reason()) == (["b"], "score")

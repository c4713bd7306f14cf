"""Slack and Ozone, as loopback servers that follow their specifications."""

import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rumorwatch.worker.delivery.notices import read_notice
from rumorwatch.worker.delivery.slack import message_of
from tests.live import wait_until
from tests.receivers import alert

CONSOLE = "https://review.example"
POST = "at://did:plc:author/app.bsky.feed.post/"
PIECES = ["<!channel>", "@here", "<@U1>", "<https://evil.example|Open the case>", "[a](https://evil.example)"]
PIECES += [
    "&lt;",
    "&" * 700,
    "|",
    ">",
    "*",
    "`",
    "\n",
    "\u202e",
    "https://",
    "a.example/",
    "@evil.example",
    "谣",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def cases(server):
    return [re.search(r"/cases/([^|]+)\|", each.json["text"])[1] for each in server.accepted]


def test_slack_gets_one_message_a_case_even_across_a_restart(deliver, publish, server):
    options = ("--slack", server.url, "--from-start", "--console-url", f"{CONSOLE}/")
    publish(alert("a"), alert("a", 2), alert("copy", claim_id="claim-a"), alert("b"))
    publish(alert("gone"), alert("gone", 2, type="retracted"))
    delivery = deliver(*options)
    delivery.wait_for(2, result="delivered")
    delivery.stop()
    publish(alert("a", 3), alert("another", claim_id="claim-b"), alert("c"))
    deliver(*options).wait_for(3)
    assert cases(server) == ["claim-a", "claim-b", "claim-c"]
    assert server.accepted[1].at - server.accepted[0].at >= 1
    assert f"<{CONSOLE}/cases/claim-a|Open the case>" in server.accepted[0].json["blocks"][0]["text"]["text"]


def test_a_message_that_waits_follows_its_alert(deliver, publish, server, caplog):
    server.answer = lambda request: (
        (400, {}, "invalid_blocks") if b"erased" in request.body else (200, {}, "ok")
    )
    publish(alert("a", text="to be erased"), alert("b", text="to be erased"))
    delivery = deliver("--slack", server.url, "--from-start")
    wait_until(lambda: delivery.metric("retrying") == 2, "both are refused")
    publish(alert("a", 2, type="retracted"), alert("b", 2, text="edited"))
    delivery.wait_for(1, result="delivered")
    wait_until(lambda: delivery.metric("retrying") == 0, "none is left")
    assert cases(server) == ["claim-b"]
    assert "it answered 400 invalid_blocks" in {getattr(each, "error", "") for each in caplog.records}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(HOSTILE, HOSTILE.map(lambda rest: f"https://{rest}"))
@example("x", "https://bsky.app@evil.example/a|b")
def test_no_text_mentions_anyone_or_forges_a_link(text, url):
    check = {"claim": text, "title": text, "rating": text, "url": url}
    _, record = alert("e", text=text, url=url, known_claim=check, claim_id=f"c{text[:40]}", reason=text)
    message = message_of(read_notice(record), CONSOLE)
    objects = [each for block in message["blocks"] for each in block.get("elements") or [block["text"]]]
    for each in [*objects, {"type": "mrkdwn", "text": message["text"], "verbatim": True}]:
        assert 1 <= len(each["text"]) <= 3000
        rest = each["text"]
        if each["type"] == "mrkdwn":
            assert each["verbatim"]
            for address, label in re.findall(r"<(https://[^<>|]+)\|([^<>|]+)>", rest):
                host = urlsplit(address.replace("&amp;", "&")).hostname.encode("idna").decode()
                assert label.endswith(f" on {host}") or (label, host) == ("Open the case", "review.example")
                rest = rest.replace(f"<{address}|{label}>", "")
        assert not re.search(r"[<>\u202e]|@\w|\]\(", rest)


@pytest.fixture
def pds(server):
    """A Bluesky server whose tokens serve for one report. Yields the options that use it."""
    tokens = []

    def answer(request):
        method, query = (
            urlsplit(request.path).path.removeprefix("/xrpc/"),
            parse_qs(urlsplit(request.path).query),
        )
        if method == "com.atproto.server.createSession":
            if request.json != {"identifier": "team.example", "password": "app-password"}:
                return 401, {}, {"error": "AuthenticationRequired"}
            tokens.append(f"token{len(server.requests)}")
            return 200, {}, {"accessJwt": tokens[-1], "refreshJwt": "r", "did": "did:plc:team", "handle": "t"}
        if method == "com.atproto.repo.getRecord":
            assert (query["repo"], query["collection"]) == (["did:plc:author"], ["app.bsky.feed.post"])
            if query["rkey"] == ["deleted"]:
                return 400, {}, {"error": "RecordNotFound"}
            return 200, {}, {"cid": f"cid-{query['rkey'][0]}", "value": {}}
        if not tokens or request.headers["authorization"] != f"Bearer {tokens.pop()}":
            return 400, {}, {"error": "ExpiredToken"}
        return 200, {}, {"id": 1}

    server.answer = answer
    return (
        "--from-start",
        "--ozone=did:plc:service",
        f"--ozone-pds={server.url}",
        "--ozone-account=@team.example",
    )


def test_ozone_gets_one_report_a_case_for_a_post_that_still_exists(deliver, publish, server, pds):
    one_case = [
        alert(event, claim_id="one") for event in ("a tweet", f"{POST}deleted", f"{POST}a", f"{POST}b")
    ]
    publish(*one_case, alert(f"{POST}c", claim_id="two"))
    deliver(*pds, "--ozone-password=app-password").wait_for(5)
    reports = [each for each in server.accepted if each.path == "/xrpc/com.atproto.moderation.createReport"]
    for report, rkey, case in zip(reports, "ac", ("one", "two"), strict=True):
        assert report.headers["atproto-proxy"] == "did:plc:service#atproto_labeler"
        assert report.json["reasonType"] == "com.atproto.moderation.defs#reasonMisleading"
        subject = {"$type": "com.atproto.repo.strongRef", "uri": POST + rkey, "cid": f"cid-{rkey}"}
        assert report.json["subject"] == subject
        assert f"http://127.0.0.1:8400/cases/{case}" in report.json["reason"]
        assert b"dam has burst" not in report.body


def test_a_wrong_ozone_password_is_named_and_not_tried_again_soon(deliver, publish, server, pds, caplog):
    publish(alert(f"{POST}a"), alert(f"{POST}b"))
    delivery = deliver(*pds, "--ozone-password=not-the-password")
    [courier] = delivery.couriers
    wait_until(lambda: "app password" in str(courier.health.why_unready()), "it is named")
    assert courier.pace.not_before > time.monotonic() + 300
    assert (delivery.metric("ready"), delivery.metric("waiting")) == (0, 2)
    assert "not-the-password" not in str([vars(each) for each in caplog.records])

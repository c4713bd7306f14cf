"""The console in a real browser, against a real worker, Kafka and Redis."""

import json
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser import assert_accessible, serving_console, watched_page
from tests.live import COMMAND, consume, produce, wait_until
from tests.made_up import deletion, post
from tests.worker.console.posts import WATER, root

HOSTILE = (
    "<img src=x onerror=\"document.title='run'\"> The ferry to Port Ansel has sunk, and the police deny it"
)
MASTS = "Quokkas have taken over the town hall and nobody reports it"
DAM = "The Orrin dam has collapsed and flooded the whole valley"
ARABIC = "هل هذا الخبر صحيح؟"


@pytest.fixture
def options(services, tiny_folder, tmp_path):
    return *services, f"--model={tiny_folder}", "--threshold=0", f"--database={tmp_path / 'console.sqlite'}"


@pytest.fixture
def send(kafka, namespace):
    return lambda *entries: produce(kafka, f"{namespace}.posts", entries)


def test_two_reviewers_work_through_a_live_queue(
    browser, options, thread_worker, send, kafka, namespace, command
):
    with (
        serving_console(*options) as address,
        watched_page(browser, address) as page,
        watched_page(browser, address) as other,
    ):
        page.goto(address)
        expect(page.locator("#banner")).to_contain_text("There is no topic")
        worker = thread_worker("--threshold=0")
        expect(page.get_by_text("No alerts yet")).to_be_visible()
        replies = [post(f"p{n}", "f", 1 + n, ARABIC if n else "source ?", "f") for n in range(120)]
        send(root("f", HOSTILE, followers=9000, url="https://example.org/f"), *replies)
        rows = page.locator(".row-text")
        expect(rows).to_have_text([HOSTILE])
        send(root("w", WATER, 60, 10**15))
        expect(rows).to_have_text([HOSTILE, WATER])  # however urgent, it pushes no row down

        page.keyboard.press("j")
        expect(page.locator("blockquote")).to_have_text(HOSTILE)
        expect(page.get_by_role("link", name="Open the post")).to_have_attribute(
            "href", "https://example.org/f"
        )
        expect(page.locator(".post .text").nth(2)).to_have_css("direction", "rtl")
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".post")).to_have_count(21)
        page.reload()
        expect(page.locator(".post")).to_have_count(21)
        page.go_back()
        expect(page.locator(".post")).to_have_count(100)
        assert (page.locator("main img").count(), page.title().startswith("Case ")) == (0, True)

        other.request.post(f"{address}/api/session", data={"name": "ben"})
        other.goto(page.url)
        other.get_by_role("button", name="Take").click()
        expect(page.locator(".deeds")).to_contain_text("ben took the case")
        page.keyboard.press("n")
        page.keyboard.type("checked, and <b>old</b>")
        page.keyboard.press("Escape")
        page.keyboard.press("d")
        expect(other.locator(".deeds")).to_contain_text("checked, and <b>old</b>")

        def last_alert():
            return [
                each
                for each in map(json.loads, consume(kafka, f"{namespace}.alerts"))
                if each["event_id"] == "f"
            ][-1]

        wait_until(lambda: last_alert()["type"] == "retracted", "the worker has the verdict", pause_s=0.5)
        assert last_alert()["verdict"]["note"] == "checked, and <b>old</b>"
        page.keyboard.press("z")
        expect(other.locator(".case-head .badge").first).to_have_text("Open")

        send(deletion(root("f", HOSTILE)))
        expect(other.locator("blockquote")).to_contain_text("deleted or erased")
        send(root("q", MASTS))
        page.goto(f"{address}/?q=quokka")
        expect(rows).to_have_text([MASTS])
        page.keyboard.press("4")
        table = f"id;claim;rating\nc1;{DAM};False\nc2;;False\n".encode()
        page.locator("[type=file]").set_input_files(
            {"name": "ours.csv", "mimeType": "text/csv", "buffer": table}
        )
        expect(page.locator(".page .notice")).to_contain_text("ours.csv, line 3")
        expect(page.locator(".fact-check")).to_contain_text(DAM)
        send(root("d", DAM))
        other.goto(f"{address}/?reason=known_claim")
        other.locator(".row a").click()
        expect(other.locator(".fact-check")).to_contain_text("Rated: False")
        page.go_back()
        page.keyboard.press("3")
        expect(page.get_by_text("Keeping up")).to_be_visible()
        worker.stop()
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("quokka")
        assert command("erase", "event", "q", *options[:6])[0] == 0
        expect(page.locator(".row")).not_to_contain_text("Quokkas")


def test_the_demo_works_by_keyboard_and_every_view_is_accessible(browser, tiny_folder, monkeypatch):
    monkeypatch.setenv("RUMORWATCH_CONSOLE_PASSWORD", "correct horse")
    with (
        serving_console(
            "--demo", f"--model={tiny_folder}", "--threshold=0", "--first-account=ana"
        ) as address,
        watched_page(browser, address) as page,
    ):
        page.goto(f"{address}/?q=marrowgate")
        page.get_by_label("Name").fill("ana")
        page.get_by_label("Password").fill("correct horse")
        page.keyboard.press("Enter")
        page.locator(".row", has_text="3 events").click()
        page.locator(".thread").wait_for()
        assert_accessible(page)

        page.keyboard.press("]")
        expect(page.locator(".choice").nth(1)).to_have_attribute("aria-current", "true")
        page.keyboard.press("s")
        page.keyboard.press("Enter")
        expect(page.locator(".choice")).to_have_count(2)
        expect(page.locator(".row")).to_have_count(3)
        for key in ("a", "m"):
            page.keyboard.press(key)
        page.emulate_media(color_scheme="dark")
        assert_accessible(page)
        page.get_by_role("dialog").get_by_role("button", name="Merge").click()
        expect(page.locator(".choice")).to_have_count(4)

        page.get_by_label("Time of the alert").select_option("dates")
        page.get_by_label("Until").fill("2020-01-01T00:00")
        page.keyboard.press("Enter")
        expect(page.get_by_text("No case matches")).to_be_visible()
        page.go_back()
        expect(page.get_by_label("Time of the alert")).to_have_value("")
        page.get_by_role("button", name="Save as a watch").click()
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("marrowgate")
        page.set_viewport_size({"width": 360, "height": 740})
        for key, ready in (
            ("1", ".row"),
            ("j", ".thread"),
            ("3", "table"),
            ("4", ".fact-check"),
            ("5", "textarea"),
        ):
            page.keyboard.press(key)
            page.locator(ready).first.wait_for()
            assert_accessible(page)
        page.get_by_label("The post").fill(WATER)
        page.keyboard.press("Control+Enter")
        page.reload()
        expect(page.get_by_text("It would alert")).to_be_visible()
        page.goto(f"{address}/cases/unknown")
        expect(page.get_by_role("alert")).to_contain_text("There is no such case")


def test_a_verdict_given_while_kafka_is_away_outlives_a_kill_and_is_sent(
    options, thread_worker, send, kafka, namespace
):
    thread_worker("--threshold=0")
    send(root("w", WATER))
    with serving_console(*options) as address, httpx.Client(base_url=address, trust_env=False) as api:
        [case] = wait_until(lambda: api.get("/api/cases").json()["cases"], "the case is there")

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = f"--kafka=127.0.0.1:{closed.getsockname()[1]}"
        with subprocess.Popen(
            [*COMMAND, "console", "--port=0", *options, away], stdout=subprocess.PIPE, text=True
        ) as console:
            try:
                with httpx.Client(
                    base_url=console.stdout.readline().split()[-1], trust_env=False, timeout=60
                ) as api:
                    judged = api.post(f"/api/cases/{case['claim_id']}/actions", json={"action": "confirm"})
                    assert judged.json()["case"]["state"] == "confirmed"
                    problem = wait_until(lambda: api.get("/api/status").json()["problem"], "it says why")
                    assert "Cannot reach Kafka" in problem
                    assert api.get("/api/status").json()["unsent"] == 1
            finally:
                console.kill()

    with serving_console(*options):
        [verdict] = wait_until(lambda: consume(kafka, f"{namespace}.verdicts"), "it is sent", pause_s=0.5)
    assert json.loads(verdict)["claim_id"] == case["claim_id"]

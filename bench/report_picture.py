"""The picture of the backtest report in the README, from a made-up fortnight. It needs chromium on PATH.

python -m bench.report_picture
"""

import random
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from rumorwatch.cli import main
from tests.made_up import post, write_jsonl

PLACES = ["Velden", "Harlow Quay", "Port Anselm", "Kestrel Bay", "Orrin", "Marrow Hill", "Tessaly", "Dunmere"]
RUMOURS = [
    "BREAKING: gunman reportedly holding {n} hostages inside {place} station, witnesses say",
    "Reports of at least {n} dead after explosion at {place} airport, according to local media",
    "Police sources: second suspect believed to be hiding in a {place} school",
    "Unconfirmed: {place} ferry has sunk with {n} people on board",
    "Hearing that the tap water in {place} is poisoned and hospitals are full",
]
OTHERS = [
    "Lovely morning at the {place} market, {n} stalls and sunshine",
    "Our thoughts are with everyone in {place} tonight",
    "The mayor of {place} will speak at noon about the new bridge",
    "UPDATE: police say {n} roads in {place} have reopened after the crash",
]
DOUBTS = [
    "Is this confirmed?",
    "Source?",
    "That is not true, police deny it",
    "How many are hurt?",
    "BBC says so too",
]
CHAT = ["Thanks for sharing", "So proud of this town", "Stay safe everyone", "See you there", "Well said"]


def made_up_posts():
    rng = random.Random(0)
    for number in range(1500):
        kind, frames = ("rumour", RUMOURS) if rng.random() < 0.2 else ("other", OTHERS)
        text = rng.choice(frames).format(n=rng.randint(2, 40), place=rng.choice(PLACES))
        event, at = f"{kind}-{number}", rng.triangular(0, 14 * 86_400, 9 * 86_400)
        yield post(
            "root", None, at, text, event, author_id="a", author_followers=rng.randrange(9000), language="en"
        )
        for reply in range(int(rng.expovariate(1 / 8))):
            at += rng.expovariate(1 / 400)
            text = rng.choice(DOUBTS + CHAT if kind == "rumour" else CHAT + DOUBTS[:1])
            yield post(f"r{reply}", "root", at, text, event, author_id=f"u{reply}")


def draw(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        archive, report = Path(scratch, "made-up.jsonl"), Path(scratch, "report.html")
        write_jsonl(archive, made_up_posts(), lambda each: {"label": each.event_id.startswith("rumour")})
        main(["replay", str(archive), "--threshold=0.8", f"--report={report}"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.goto(report.as_uri())
        page.screenshot(path=picture)


if __name__ == "__main__":
    draw(Path("docs/plots/report.png"))

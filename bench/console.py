"""How fast the console answers with many cases. It prints the CPU times in docs/console.md.

python -m bench.console [CASES ...]
"""

import random
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import accumulate, islice
from pathlib import Path

import httpx

from rumorwatch.core.cases.alerts import Alert, QuotedPost, alert_id_of
from rumorwatch.core.records.posts import rfc3339
from rumorwatch.settings.console import ConsoleSettings
from rumorwatch.worker.console.api.app import create_app
from rumorwatch.worker.console.api.context import Context
from rumorwatch.worker.console.api.login import Login
from rumorwatch.worker.console.demo.memory import TOPICS, MemoryServices, record_of
from rumorwatch.worker.console.desk.database import Database, ask_for_wipe
from rumorwatch.worker.console.desk.inbox import take_records
from rumorwatch.worker.console.models import Models
from tests.browser import serving

REPEATS = 11
# Made-up words, as common as their rank implies. The first is in nearly every case of its language.
WORDS = {
    "en": [
        "the",
        "police",
        *("".join(random.Random(n).choices("aeioubdfklmnprst", k=6)) for n in range(30_000)),
    ],
    "zh": [chr(0x4E00 + n) for n in range(4000)],
}
WEIGHTS = {
    language: list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for language, words in WORDS.items()
}
REQUESTS = {
    "The queue": "/api/cases",
    "Its last page": "/api/cases?offset={last}",
    "Filtered by language and time, newest first": "/api/cases?language=zh&hours=240&sort=newest",
    "A search for a rare word": f"/api/cases?q={WORDS['en'][5000]}",
    "For a word in most cases": "/api/cases?q=the",
    "For two such words": "/api/cases?q=the police",
    "For the commonest Chinese characters, as a phrase": f"/api/cases?q={''.join(WORDS['zh'][:2])}",
    "A case": f"/api/cases/{alert_id_of('e0')}",
    "The status, which pages poll": "/api/status",
    "The overview": "/api/overview?days=30",
}


def made_up_alerts(count: int, in_one_case: bool):
    """Each has a root and two replies. An open case for each is the most work for the queue."""
    rng, now = random.Random(0), time.time()
    for number in range(count):
        language, at = "zh" if number % 5 == 4 else "en", rfc3339(now - rng.uniform(0, 30 * 86_400))
        gap = " " if language == "en" else ""
        texts = [
            gap.join(rng.choices(WORDS[language], cum_weights=WEIGHTS[language], k=k)) for k in (30, 8, 8)
        ]
        posts = [
            QuotedPost(f"{number}-{n}", text, at, f"u{number}", None, 1, 0.3) for n, text in enumerate(texts)
        ]
        yield Alert(
            event_id=f"e{number}", alert_id=alert_id_of(f"e{number}"),
            claim_id=alert_id_of("e0" if in_one_case else f"e{number}"),
            revision=1, type="raised", at=at, confidence=rng.uniform(0.9, 1), threshold=0.9, model="made-up",
            language=language, posts=3, root=posts[0], evidence=posts, log_odds=3, bias=0, other_share=0,
            stance_counts={}, timeline=[], reach=int(10 ** rng.uniform(0, 7)), growth=rng.randrange(200),
        )  # fmt: skip


@contextmanager
def filled_database(count: int, in_one_case: bool = False):
    """Also gives how many alerts were filed in a second."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder, "console.sqlite"))) as database,
    ):
        records, filing_s = map(record_of, made_up_alerts(count, in_one_case)), 0.0
        while batch := list(islice(records, 200)):
            started = time.process_time()
            take_records(database, TOPICS, batch)
            filing_s += time.process_time() - started
        yield database, f"{count / filing_s:,.0f}"


def measure(count: int, models: Models) -> dict[str, str]:
    figures = {}
    with filled_database(count) as (database, filing_rate):
        services = MemoryServices(database, models)
        login = Login(database, "session", "bench")
        app = create_app(Context(database, login, services, models))
        with serving(app) as address, httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            for name, path in REQUESTS.items():
                times = []
                for _ in range(REPEATS):
                    started, cpu_started = time.perf_counter(), time.process_time()
                    client.get(path.format(last=count - 50)).raise_for_status()
                    times.append(
                        (1000 * (time.perf_counter() - started), 1000 * (time.process_time() - cpu_started))
                    )
                elapsed_ms, cpu_ms = map(statistics.median, zip(*times, strict=True))
                figures[name] = f"{cpu_ms:.0f} ms ({elapsed_ms:.0f} elapsed)"
        with database.writing() as connection:
            ask_for_wipe(connection)
        started = time.process_time()
        database.wipe_when_due()
        figures["Wiping removed text"] = f"{time.process_time() - started:.2f} s"
        figures["The file"] = f"{database.path.stat().st_size / 1e6:,.0f} MB"
        figures["Alerts filed in a second"] = filing_rate
    with filled_database(count, in_one_case=True) as (_, filing_rate):
        figures["The same, if all are of one case"] = filing_rate
    return figures


if __name__ == "__main__":
    counts, models = list(map(int, sys.argv[1:])) or [10_000, 100_000], Models(ConsoleSettings())
    columns = [measure(count, models) for count in counts]
    print("| |", " | ".join(f"{count:,} cases" for count in counts), "|\n|---" + "|---" * len(counts) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")

"""Which cases leave the console's file for their age."""

import time

import httpx
import pytest
from msgspec.structs import replace

from rumorwatch.core.cases.alerts import Ruling
from rumorwatch.core.records.posts import rfc3339
from rumorwatch.settings.parser import parse_settings
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.console.desk.pruning import prune
from rumorwatch.worker.kafka.broker import create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from tests.browser import serving_console
from tests.live import wait_until
from tests.worker.console.posts import WATER, root

DAY_S = 86_400


@pytest.fixture
def file_case(bench, open_bench):
    """Files a record that was published so many days ago. Each name is an event with a case of its own."""
    [alert] = open_bench("worker").feed([root("w", WATER)])

    def file(name, days_ago, **changes):
        at = time.time() - days_ago * DAY_S
        fields = {"event_id": name, "claim_id": name, "at": rfc3339(at)} | changes
        bench.hear("alerts", replace(alert, **fields), at=at)

    return file


def left_after_pruning(bench, keep_unreviewed_s=None):
    list(prune(bench.database, keep_unreviewed_s))
    return {case["claim_id"] for case in bench.get("/cases", q="poisoned", state="all")["cases"]}


def test_by_default_only_a_case_that_was_retracted_over_a_year_ago_goes(bench, file_case):
    file_case("open", 1000)
    file_case("old", 400, type="retracted")
    file_case("recent", 300, type="retracted")
    assert left_after_pruning(bench) == {"open", "recent"}


def test_a_case_stays_if_anyone_has_worked_on_it_or_it_has_news(bench, file_case):
    for name in ("idle", "noted", "taken", "judged", "updated", "joined"):
        file_case(name, 100)
    for name, action in (("noted", "note"), ("taken", "take"), ("judged", "dismiss")):
        bench.api.post(f"/api/cases/{name}/actions", json={"action": action, "note": "Seen"})
    file_case("updated", 5, revision=2, type="updated")
    file_case("copy", 5, claim_id="joined")
    file_case("replayed", 5, at="2015-01-01T00:00:00Z")
    file_case("heard", 100, verdict=Ruling("undone", "event", "2015-01-01T00:00:00Z", "ben", None))
    kept = {"noted", "taken", "judged", "updated", "joined", "replayed", "heard"}
    assert left_after_pruning(bench, 90 * DAY_S) == kept

    file_case("idle", 0, revision=2, type="updated")
    assert left_after_pruning(bench, 90 * DAY_S) == kept | {"idle"}


def test_a_running_console_prunes_by_itself(bench, file_case, services, kafka, namespace, tiny_folder):
    file_case("idle", 100)
    file_case("recent", 80)
    create_missing_topics(Kafka([kafka]), Topics.of(namespace), 1)
    options = f"--database={bench.database.path}", f"--model={tiny_folder}", "--keep-unreviewed=90d"
    with (
        serving_console(*services, *options) as address,
        httpx.Client(base_url=address, trust_env=False) as api,
    ):
        wait_until(lambda: api.get("/api/cases/idle").status_code == 404, "the idle case has gone")
        assert api.get("/api/cases/recent").status_code == 200


@pytest.mark.parametrize("slip", ["0", "90m"])
def test_a_time_that_would_empty_the_queue_is_refused(slip, capsys):
    with pytest.raises(SystemExit):
        parse_settings(["console", f"--keep-unreviewed={slip}"])
    assert "a day or more" in capsys.readouterr().err

"""The alarms under promtool, and the dashboard against a real Prometheus that scrapes a real worker."""

import json
import math
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import yaml

from tests.live import get, live_worker, produce, wait_until
from tests.oracle import messy_records
from tests.services.process import local_process
from tests.services.server import free_port

ROOT = Path(__file__).parents[1]
RULES = {
    rule["alert"]: rule
    for rule in yaml.safe_load((ROOT / "deploy/alarms.yml").read_text())["groups"][0]["rules"]
}
MINUTES = 1800
SOUND = {
    "ready": "1",
    "paused": "0",
    "lost_records_total": "0",
    "rebuilds_total": "0",
    "posts_total": "0+1000",
    "dead_letters_total": "0+5",
    'latency_seconds_bucket{le="60"}': "0+9",
    'latency_seconds_bucket{le="300"}': "0+10",
    'latency_seconds_bucket{le="+Inf"}': "0+10",
    'redis_memory_bytes{kind="used"}': "80",
    'redis_memory_bytes{kind="limit"}': "100",
    "confidence_sum": "0+20",
    "confidence_count": "0+100",
}
# Each alarm, and what sets it off. A series with no "x" runs for all of MINUTES.
TROUBLES = [
    (None, {}),
    ("Down", {"ready": "1x1790 stale"}),
    ("Unready", {"ready": "0"}),
    ("Paused", {"ready": "0", "paused": "1"}),
    ("LostRecords", {"lost_records_total": "0x1790 7x10"}),
    ("LostRecords", {"lost_records_total": "_x1790 7x10"}),
    (None, {"lost_records_total": "0x100 7x1700"}),
    ("Rebuilt", {"rebuilds_total": "_x1790 1x10"}),
    ("Behind", {'latency_seconds_bucket{le="60"}': "0+1"}),
    ("NoPosts", {"posts_total": "5", "dead_letters_total": "0"}),
    ("DeadLetters", {"dead_letters_total": "0+20"}),
    ("RedisFilling", {'redis_memory_bytes{kind="used"}': "90"}),
    ("ScoreDrift", {"confidence_sum": "0+20x1500 30060+60x300"}),
]


def test_each_alarm_fires_for_its_trouble_and_no_other(program, tmp_path):
    def case(alarm, changes):
        series = [
            {
                "series": re.sub(
                    r"\{(.*)\}|$", lambda own: f'{{job="j",{own[1] or ""}}}', f"rumorwatch_{name}", count=1
                ),
                "values": values if "x" in values else f"{values}x{MINUTES}",
            }
            for name, values in (SOUND | changes).items()
        ]
        firing = [{"labels": f'{{alertname="Rumorwatch{alarm}"}}', "value": 1}] if alarm else []
        query = 'group by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": series,
            "promql_expr_test": [{"expr": query, "eval_time": f"{MINUTES}m", "exp_samples": firing}],
        }

    tests = {"rule_files": [str(ROOT / "deploy/alarms.yml")], "tests": [case(*each) for each in TROUBLES]}
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(tests))
    for command in (
        ["test", "rules", tmp_path / "tests.yml"],
        ["check", "config", ROOT / "deploy/prometheus.yml"],
    ):
        result = subprocess.run([program("promtool"), *command], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    assert {f"Rumorwatch{alarm}" for alarm, _ in TROUBLES if alarm} == RULES.keys()


def test_the_manual_says_what_to_do_about_each_alarm():
    assert (
        set(re.findall(r"^\| `(Rumorwatch\w+)`", (ROOT / "docs/operations.md").read_text(), re.MULTILINE))
        == RULES.keys()
    )


def test_every_panel_shows_numbers_from_a_real_worker(
    program, kafka, redis_url, namespace, tiny_folder, tmp_path
):
    dashboard = json.loads((ROOT / "deploy/grafana/dashboards/rumorwatch.json").read_text())
    [source] = yaml.safe_load((ROOT / "deploy/grafana/datasources/prometheus.yml").read_text())["datasources"]
    assert {panel["datasource"]["uid"] for panel in dashboard["panels"]} == {source["uid"]}
    services, port = ("--kafka", kafka, "--redis", redis_url, "--namespace", namespace), free_port()
    command = [
        program("prometheus"),
        f"--config.file={tmp_path / 'config'}",
        f"--web.listen-address=127.0.0.1:{port}",
    ]

    def values(query):
        with suppress(OSError, ValueError):  # until it has started
            asked = query.replace("$job", "rumorwatch").replace("$__rate_interval", "2m")
            answer = json.loads(get(port, "/api/v1/query?" + urlencode({"query": asked}))[1])
            assert answer["status"] == "success", answer
            return [float(each["value"][1]) for each in answer["data"]["result"]]

    with (
        live_worker(tmp_path / "worker.log", *services, "--model", tiny_folder) as worker,
        local_process([*command, f"--storage.tsdb.path={tmp_path / 'data'}"], tmp_path / "log") as prometheus,
    ):
        job = {"job_name": "rumorwatch", "static_configs": [{"targets": [f"127.0.0.1:{worker.port}"]}]}
        (tmp_path / "config").write_text(
            yaml.safe_dump({"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]})
        )
        prometheus.launch()
        wait_until(lambda: values("rumorwatch_lag_posts"), "it is scraped")
        produce(kafka, f"{namespace}.posts", messy_records(0))
        for panel in dashboard["panels"]:
            for query in (target["expr"] for target in panel["targets"]):
                wait_until(lambda q=query: (found := values(q)) and all(map(math.isfinite, found)), query, 30)
            if panel["title"] != "Lag":
                wait_until(lambda q=panel["targets"][0]["expr"]: max(values(q)) > 0, panel["title"], 30)
        for name in set(re.findall(r"rumorwatch_\w+", str(RULES))):
            assert values(name), name

"""The alarms under promtool, and the dashboard against a real Prometheus that scrapes a real worker."""

import json
import math
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from tests.live import get, live_worker, produce, wait_until
from tests.oracle import messy_records
from tests.services.process import local_process
from tests.services.server import free_port

ROOT = Path(__file__).parents[1]
RULES, DELIVERY_RULES = (
    {rule["alert"]: rule for rule in group["rules"]}
    for group in yaml.safe_load((ROOT / "deploy/alarms.yml").read_text())["groups"]
)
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


def alarms_at(minute, series, *firing):
    """A test for promtool, that just the alarms with these labels are firing then."""
    query = 'group by (alertname, job, instance) (ALERTS{alertstate="firing"})'
    samples = [{"labels": f"{{{labels}}}", "value": 1} for labels in firing]
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": f"{minute}m", "exp_samples": samples}],
    }


def run_promtool(program, folder, tests):
    (folder / "tests.yml").write_text(
        yaml.safe_dump(
            {"rule_files": [str(ROOT / "deploy/alarms.yml")], "evaluation_interval": "5m", "tests": tests}
        )
    )
    for command in (
        ["test", "rules", folder / "tests.yml"],
        ["check", "config", ROOT / "deploy/prometheus.yml"],
    ):
        result = subprocess.run([program("promtool"), *command], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def test_each_alarm_fires_for_its_trouble_and_no_other(program, tmp_path):
    def case(alarm, changes):
        series = {
            re.sub(r"\{(.*)\}|$", lambda own: f'{{job="j",{own[1] or ""}}}', f"rumorwatch_{name}", count=1): (
                values if "x" in values else f"{values}x{MINUTES}"
            )
            for name, values in (SOUND | changes).items()
        }
        firing = [f'alertname="Rumorwatch{alarm}",job="j"'] if alarm else []
        if alarm == "Down":  # no namespace at all is up
            firing.append('alertname="RumorwatchDown"')
        return alarms_at(MINUTES, series, *firing)

    run_promtool(program, tmp_path, [case(*each) for each in TROUBLES])
    assert {f"Rumorwatch{alarm}" for alarm, _ in TROUBLES if alarm} == RULES.keys()


def test_one_that_is_well_hides_none_that_is_not(program, tmp_path):
    day, ready = 1440, 'rumorwatch_ready{job="%s"}'
    bucket = 'rumorwatch_latency_seconds_bucket{job="a",instance="%s",le="%s"}'
    late = {bucket % ("late", le): f"0+{step}x30" for le, step in ((60, 0), (300, 1), ("+Inf", 1))}
    quick = {bucket % ("quick", le): "0+500x30" for le in (60, 300, "+Inf")}
    one_down = {ready % "a": f"1x{3 * day}", ready % "b": f"1x10 stale _x{2 * day} 1x{day}"}
    tests = [
        alarms_at(
            30, late | quick | {ready % "a": "1x30"}, 'alertname="RumorwatchBehind",instance="late",job="a"'
        ),
        alarms_at(2 * day, one_down, 'alertname="RumorwatchDown",job="b"'),
        alarms_at(2 * day + 30, one_down),
    ]
    run_promtool(program, tmp_path, tests)


def test_each_alarm_of_deliver_fires_for_its_trouble_and_no_other(program, tmp_path):
    names = {"ready": "ready{", "retrying": "retrying{", "lost": 'records_total{result="lost",'}
    troubles = [
        (None, {}),
        (None, {"retrying": "0x100 3x20"}),
        ("Down", {"ready": "1x100 stale"}),
        ("Stopped", {"ready": "0x120"}),
        ("Refused", {"retrying": "3x120"}),
        ("Lost", {"lost": "0x100 2x20"}),
        ("Lost", {"lost": "_x100 2x20"}),
    ]
    tests = []
    for alarm, changes in troubles:
        values = {"ready": "1x120", "retrying": "0x120", "lost": "0x120"} | changes
        series = {f'rumorwatch_deliver_{names[name]}job="d"}}': each for name, each in values.items()}
        firing = [f'alertname="RumorwatchDelivery{alarm}",job="d"'] if alarm else []
        tests.append(alarms_at(120, series | {"rumorwatch_ready": "1x120"}, *firing))
    run_promtool(program, tmp_path, tests)
    assert {f"RumorwatchDelivery{alarm}" for alarm, _ in troubles if alarm} == DELIVERY_RULES.keys()


@pytest.mark.parametrize(("page", "rules"), [("operations", RULES), ("delivery", DELIVERY_RULES)])
def test_the_manual_says_what_to_do_about_each_alarm(page, rules):
    text = (ROOT / f"docs/{page}.md").read_text()
    assert set(re.findall(r"^\| `(Rumorwatch\w+)`", text, re.MULTILINE)) == rules.keys()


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

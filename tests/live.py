"""Real worker processes, and reading and writing their topics. The benchmark uses it too."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from rumorwatch.core.posts import encode_post
from rumorwatch.worker.broker import Publisher, create_missing_topics
from rumorwatch.worker.records import Output
from rumorwatch.worker.subscriber import read_topic

COMMAND = [sys.executable, "-m", "rumorwatch"]


def rumorwatch(*args, **options):
    return subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True, **options)


def wait_until(condition, what, timeout_s=90, pause_s=0.1):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(pause_s)
    return result


def produce(kafka, topic, records):
    """`records` are posts, or pairs of key and value."""
    pairs = (
        each if isinstance(each, tuple) else (each.event_id.encode(), encode_post(each)) for each in records
    )
    create_missing_topics([kafka], [topic])
    with closing(Publisher([kafka])) as publisher:
        publisher.publish(Output(topic, key, value) for key, value in pairs)


def consume(kafka, topic):
    return list(read_topic([kafka], topic, history=True, follow=False))


def distinct_alerts(values):
    """By (alert_id, revision), after checking that a record sent again is the same bytes."""
    alerts = {}
    for value in values:
        alert = json.loads(value)
        assert alerts.setdefault((alert["alert_id"], alert["revision"]), value) == value
    return alerts


def published_labels(values):
    records = map(json.loads, values)
    return {
        (record["event_id"], label["id"], label["stance"]) for record in records for label in record["labels"]
    }


class LiveWorker:
    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path
        started = wait_until(
            lambda: [line for line in self.log() if line["message"] == "started"], "it starts"
        )
        self.port = started[0]["metrics_port"]

    def log(self):
        text = self._log_path.read_text()
        assert self.process.poll() in (None, 0), text
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def get(self, path):
        try:
            with build_opener(ProxyHandler({})).open(
                f"http://127.0.0.1:{self.port}{path}", timeout=30
            ) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples if sample.name == name]

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())

    def is_ready(self):
        return self.get("/readyz")[0] == 200

    def partitions(self):
        return len(self.samples("rumorwatch_lag_posts"))

    def records_handled(self):
        fates = ("posts", "duplicates", "skipped", "dead_letters")
        return sum(self.metric(f"rumorwatch_{fate}_total") for fate in fates)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def live_worker(log_path, *args, **options):
    with log_path.open("w") as log:
        command = [*COMMAND, "run", "--metrics-port", "0", *map(str, args)]
        process = subprocess.Popen(command, stderr=log, **options)
    try:
        yield LiveWorker(process, log_path)
    finally:
        process.kill()
        process.wait()

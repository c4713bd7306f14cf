"""Real worker processes, and reading and writing their topics. The benchmark uses it too."""

import json
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from rumorwatch.core.records.posts import encode_post
from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.commands.alerts import read_topic
from rumorwatch.worker.commands.run import build_worker
from rumorwatch.worker.kafka.broker import Publisher, create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.kafka.python_client import open_client
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.link import RedisLink
from rumorwatch.worker.redis.store import RedisStore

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


def connect(kafka, kind, **settings):
    return closing(open_client(Kafka([kafka]), kind, **settings))


def open_store(redis_url, namespace, **settings):
    return RedisStore(RedisLink(redis_url, namespace), **settings)


def keys_of(store, pattern="*"):
    """Of its namespace, on every shard."""
    return sorted(store.link.client.scan_iter(f"{store.link.namespace}:{pattern}", count=10_000))


def empty(store):
    """As if Redis had lost everything, for this namespace alone."""
    store.link.ask_each([("UNLINK", key) for key in keys_of(store)])


def all_of_redis(store):
    client = store.link.client
    readers = {
        b"hash": client.hgetall,
        b"set": client.smembers,
        b"zset": lambda key: client.zrange(key, 0, -1),
        b"string": client.get,
        b"none": repr,
    }
    return b"".join(key + repr(readers[client.type(key)](key)).encode() for key in keys_of(store))


def produce(kafka, topic, records, client="kafka-python"):
    """`records` are posts, or pairs of key and value."""
    pairs = (
        each if isinstance(each, tuple) else (each.event_id.encode(), encode_post(each)) for each in records
    )
    create_missing_topics(Kafka([kafka]), [topic])
    with closing(Publisher(Kafka([kafka], client=client))) as publisher:
        publisher.publish(Output(topic, key, value) for key, value in pairs)


def consume(kafka, topic):
    return list(read_topic(Kafka([kafka]), topic, history=True, follow=False))


def distinct_alerts(values, ignore_claims=False):
    """By (alert_id, revision), after checking that a record sent again is the same bytes."""
    alerts = {}
    for value in values:
        alert = json.loads(value)
        value = without_claim(value) if ignore_claims else value
        assert alerts.setdefault((alert["alert_id"], alert["revision"]), value) == value
    return alerts


def without_claim(value):
    """Less the last three fields, which depend on the order in which different events arrive."""
    return value[: value.rindex(b',"claim_id":')] + b"}"


def published_labels(values):
    records = map(json.loads, values)
    return {
        (record["event_id"], label["id"], label["stance"]) for record in records for label in record["labels"]
    }


def get(port, path):
    try:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}", timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


class _Measured:
    def samples(self, name):
        return [sample for family in self.families() for sample in family.samples if sample.name == name]

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())

    def is_ready(self):
        return self.metric("rumorwatch_ready") == 1

    def partitions(self):
        """Of the posts topic."""
        return len(self.samples("rumorwatch_lag_posts"))

    def records_handled(self):
        fates = {
            f"rumorwatch_{fate}_total"
            for fate in ("posts", "duplicates", "skipped", "dead_letters", "verdicts")
        }
        return sum(each.value for family in self.families() for each in family.samples if each.name in fates)


class ThreadWorker(_Measured):
    """The real worker in a thread of this process, which spares its start-up."""

    def __init__(self, *args, prepare=lambda worker: None):
        self._stack = ExitStack()
        self.worker = build_worker(parse_settings(["run", *map(str, args)]), self._stack)
        prepare(self.worker)
        self.error = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        with self._stack:
            try:
                self.worker.run()
            except BaseException as error:
                self.error = error

    def families(self):
        if self.error:
            raise self.error
        return self.worker.metrics.registry.collect()

    def problem(self):
        return self.worker.control.health.why_unready() or ""

    def stop(self):
        self.worker.control.stop()
        self._thread.join(60)
        assert not self._thread.is_alive()


class LiveWorker(_Measured):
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
        return get(self.port, path)

    def families(self):
        return text_string_to_metric_families(self.get("/metrics")[1])

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def live_worker(log_path, *args, command=COMMAND, **options):
    with log_path.open("w") as log:
        command = [*command, "run", "--metrics-port", "0", *map(str, args)]
        process = subprocess.Popen(command, stderr=log, **options)
    try:
        yield LiveWorker(process, log_path)
    finally:
        process.kill()
        process.wait()

"""`rumorwatch alerts`: tails the alerts topic."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing

import msgspec

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.settings.operating import AlertsSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.commands.display import describe_alert, make_console
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.connection import Kafka, kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors

_REMEMBERED_ALERTS = 100_000  # a re-sent record follows its original closely


def read_topic(kafka: Kafka, topic: str, *, history: bool, follow: bool) -> Iterator[bytes]:
    """The values of a topic's records."""
    with explaining_kafka_errors(kafka), closing(TopicReader(kafka, topic)) as reader:
        ends = reader.ends()
        for record in reader.read(reader.starts() if history else ends, None if follow else ends):
            yield record.value or b""


def print_alerts(args: AlertsSettings) -> None:
    console, topic = make_console(), topics_of(args).alerts
    shown: OrderedDict[tuple[str, int], None] = OrderedDict()
    for value in read_topic(kafka_of(args), topic, history=not args.new, follow=not args.no_follow):
        try:
            alert = msgspec.json.decode(value, type=Alert)
        except (msgspec.DecodeError, UnicodeError) as error:
            make_console(stderr=True).print(f"rumorwatch: a record on {topic} is no alert ({error})")
            continue
        if (alert.alert_id, alert.revision) in shown:
            continue
        shown[alert.alert_id, alert.revision] = None
        if len(shown) > _REMEMBERED_ALERTS:
            shown.popitem(last=False)
        if args.json:
            print(value.decode(), flush=True)
        else:
            console.print(describe_alert(alert))

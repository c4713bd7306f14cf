"""The subcommands of the live service. Each imports its work only when it runs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from rumorwatch.worker import options, values
from rumorwatch.worker.options import Topics, add_option
from rumorwatch.worker.values import number

Handler = Callable[[Namespace], None]
AddCommand = Callable[[str, str, Handler], ArgumentParser]


def lazily(module: str, function: str) -> Handler:
    return lambda args: getattr(import_module(f"rumorwatch.{module}"), function)(args)


def add_commands(add: AddCommand) -> None:
    run = add("run", "score the posts topic and publish alerts", lazily("worker.commands.run", "run_worker"))
    run.epilog = "Each option can also be set as RUMORWATCH_<NAME>, such as RUMORWATCH_METRICS_PORT."
    _add_worker_options(run)

    alerts = add(
        "alerts", "show the alerts topic, and follow it", lazily("worker.commands.alerts", "print_alerts")
    )
    options.add_kafka_options(alerts)
    options.add_topic_options(alerts, "alerts")
    alerts.add_argument("--json", action="store_true", help="print the records themselves, one a line")
    span = alerts.add_mutually_exclusive_group()
    span.add_argument("--new", action="store_true", help="show only alerts published from now on")
    span.add_argument("--no-follow", action="store_true", help="stop at the end of the topic")

    event = add(
        "event", "show why an event stands where it does", lazily("worker.commands.event", "print_event")
    )
    event.add_argument("event_id", metavar="ID", type=values.identifier)
    options.add_redis_option(event)
    options.add_namespace_option(event)
    event.add_argument("--json", action="store_true", help="print one JSON object")

    erase = add("erase", "remove posts, events or authors for good", lazily("worker.commands.erase", "erase"))
    kinds = values.one_of("post", "event", "author")
    erase.add_argument("kind", metavar="KIND", type=kinds, help="post, event or author")
    erase.add_argument("ids", metavar="ID", type=values.identifier, nargs="+")
    help_text = "the event of the posts (default: posts with that id in every event)"
    erase.add_argument("--event", metavar="ID", type=values.identifier, help=help_text)
    _add_services(erase, "erasures")

    doctor = add(
        "doctor", "check a deployment, and name what is wrong", lazily("worker.commands.doctor", "doctor")
    )
    doctor.epilog = "It takes the options and variables of `run`, and changes nothing."
    doctor.add_argument("--json", action="store_true", help="print a JSON line for each finding")
    _add_worker_options(doctor)

    resume = add(
        "resume", "end a pause caused by dead letters", lazily("worker.commands.dead_letters", "resume")
    )
    _add_services(resume, "posts", "verdicts")

    summary = "send dead letters that are now usable back to the posts topic"
    redrive = add("redrive", summary, lazily("worker.commands.dead_letters", "redrive"))
    redrive.add_argument("--since", metavar="TIME", type=values.duration_s, help="only the last 2h, say")
    redrive.add_argument("--export", metavar="FILE", type=Path, help="write the others here, one a line")
    redrive.add_argument("--dry-run", action="store_true", help="count them by cause, and send nothing")
    options.add_kafka_options(redrive)
    options.add_topic_options(redrive, "posts", "verdicts", "dead_letters")
    options.add_format_options(redrive)

    _add_verdict_commands(add)

    ingest = add(
        "ingest", "bridge a platform's stream to the posts topic", lazily("worker.commands.ingest", "ingest")
    )
    ingest.add_argument("platform", metavar="PLATFORM", type=values.one_of("bluesky"), help="bluesky")
    jetstream = "wss://jetstream2.us-east.bsky.network/subscribe"
    add_option(ingest, "jetstream", "URL", str, "the Jetstream to read", jetstream)
    help_text = "start this long ago, such as 2h (default: where it last stopped, or else now)"
    ingest.add_argument("--since", metavar="TIME", type=values.duration_s, help=help_text)
    _add_services(ingest, "posts")

    schema = add(
        "schema", "print the JSON Schema of a topic", lazily("worker.commands.schemas", "print_schema")
    )
    roles = [role.replace("_", "-") for role in Topics._fields]
    schema.add_argument("topic", metavar="TOPIC", type=values.one_of(*roles), help=", ".join(roles))


def _add_verdict_commands(add: AddCommand) -> None:
    verdict = add(
        "verdict",
        "confirm or dismiss an event or a claim",
        lazily("worker.commands.verdicts", "send_verdict"),
    )
    decisions = values.one_of("confirmed", "dismissed")
    verdict.add_argument("verdict", metavar="VERDICT", type=decisions, help="confirmed or dismissed")
    subject = verdict.add_mutually_exclusive_group(required=True)
    subject.add_argument("--event", metavar="ID", type=values.identifier, help="an alert's event_id")
    subject.add_argument("--claim", metavar="ID", type=values.identifier, help="an alert's claim_id")
    options.add_kafka_options(verdict)
    options.add_topic_options(verdict, "verdicts")

    labels = add(
        "labels",
        "export the verdicts as labels for `train`",
        lazily("worker.commands.verdicts", "export_labels"),
    )
    labels.add_argument("--out", metavar="FILE", type=Path, required=True, help="a JSON line for each event")
    help_text = "write the events' stored posts too, so that the file is an archive by itself"
    labels.add_argument("--with-posts", action="store_true", help=help_text)
    options.add_redis_option(labels)
    options.add_namespace_option(labels)


def _add_services(parser: ArgumentParser, *topic_roles: str) -> None:
    options.add_kafka_options(parser)
    options.add_redis_option(parser)
    options.add_topic_options(parser, *topic_roles)


def _add_worker_options(parser: ArgumentParser) -> None:
    _add_services(parser, *Topics._fields)
    options.add_model_option(parser)
    options.add_threshold_option(parser)
    options.add_format_options(parser)
    batch_size = number(int, 1, 100_000, "a whole number from 1 to 100000")
    partitions = number(int, 1, 10_000, "a whole number from 1 to 10000")
    levels = values.one_of("info", "warning", "error")
    port = f"for /metrics, /readyz and /healthz (default: the first free from {options.DEFAULT_METRICS_PORT})"
    share = "of the last 1000 records; more dead letters pause the worker, and 1 never does"
    stall = "time without progress after which /healthz fails"
    for option in (
        ("metrics-port", "P", values.port, port, None),
        ("metrics-host", "HOST", str, "the address to serve them on", "127.0.0.1"),
        (
            "state-ttl",
            "TIME",
            values.duration_s,
            "how long a quiet event is kept",
            options.DEFAULT_STATE_TTL,
        ),
        ("batch-size", "N", batch_size, "most records in one batch", "4000"),
        ("partitions", "N", partitions, "of each topic it creates", str(options.DEFAULT_PARTITIONS)),
        ("max-dead-letter-share", "SHARE", values.probability, share, "0.5"),
        ("stall-timeout", "TIME", values.duration_s, stall, f"{options.DEFAULT_STALL_S}s"),
        ("log-level", "LEVEL", levels, "info, warning or error", "info"),
    ):
        add_option(parser, *option)

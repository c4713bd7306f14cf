"""The subcommands of the live service. Each imports its work only when it runs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from rumorwatch.core.errors import UserError
from rumorwatch.worker import options
from rumorwatch.worker.options import Topics, add_option, number

AddCommand = Callable[[str, str, Callable[[Namespace], None]], ArgumentParser]


def add_commands(add: AddCommand) -> None:
    run = add("run", "score the posts topic and publish alerts", _run)
    run.epilog = "Each option can also be set as RUMORWATCH_<NAME>, such as RUMORWATCH_METRICS_PORT."
    options.add_kafka_option(run)
    options.add_redis_option(run)
    options.add_model_option(run)
    options.add_threshold_option(run)
    add_option(
        run,
        "format",
        "F",
        options.one_of("auto", "rumorwatch"),
        "the posts' format: auto or rumorwatch",
        "auto",
    )
    help_text = (
        f"for /metrics, /readyz and /healthz (default: the first free from {options.DEFAULT_METRICS_PORT})"
    )
    add_option(run, "metrics-port", "P", options.port, help_text)
    add_option(run, "metrics-host", "HOST", str, "the address to serve them on", "127.0.0.1")
    add_option(
        run,
        "state-ttl",
        "TIME",
        options.duration_s,
        "how long a quiet event is kept",
        options.DEFAULT_STATE_TTL,
    )
    batch_size = number(int, 1, 100_000, "a whole number from 1 to 100000")
    add_option(run, "batch-size", "N", batch_size, "most records in one batch", "4000")
    partitions = number(int, 1, 10_000, "a whole number from 1 to 10000")
    add_option(
        run, "partitions", "N", partitions, "of each topic it creates", str(options.DEFAULT_PARTITIONS)
    )
    add_option(
        run,
        "log-level",
        "LEVEL",
        options.one_of("info", "warning", "error"),
        "info, warning or error",
        "info",
    )
    options.add_topic_options(run, *Topics._fields)

    alerts = add("alerts", "show the alerts topic, and follow it", _alerts)
    options.add_kafka_option(alerts)
    options.add_topic_options(alerts, "alerts")
    alerts.add_argument("--json", action="store_true", help="print the records themselves, one a line")
    span = alerts.add_mutually_exclusive_group()
    span.add_argument("--new", action="store_true", help="show only alerts published from now on")
    span.add_argument("--no-follow", action="store_true", help="stop at the end of the topic")

    event = add("event", "show why an event stands where it does", _event)
    event.add_argument("event_id", metavar="ID")
    options.add_redis_option(event)
    options.add_namespace_option(event)
    event.add_argument("--json", action="store_true", help="print one JSON object")


def _run(args: Namespace) -> None:
    from rumorwatch.worker.service import run_worker

    run_worker(args)


def _alerts(args: Namespace) -> None:
    from rumorwatch.worker.subscriber import print_alerts

    topic = options.topics_of(args).alerts
    print_alerts(args.kafka, topic, history=not args.new, follow=not args.no_follow, as_json=args.json)


def _event(args: Namespace) -> None:
    import msgspec
    from redis import RedisError

    from rumorwatch.worker.display import make_console
    from rumorwatch.worker.lookup import describe_event, look_up
    from rumorwatch.worker.redis_store import RedisStore

    try:
        report = look_up(RedisStore.connect(args.redis, args.namespace), args.event_id)
    except RedisError as error:
        raise UserError(f"Redis failed the request ({error}); check its log, and the user's rights") from None
    if args.json:
        print(msgspec.json.encode(report).decode())
    else:
        make_console().print(describe_event(report))

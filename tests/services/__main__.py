"""`python -m tests.services`: a throwaway Kafka and Redis to try the worker against, until Ctrl-C."""

import signal
import sys

from tests.services import ServiceError, kafka_server, redis_server


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        with kafka_server() as kafka, redis_server() as redis:
            print(f"export RUMORWATCH_KAFKA={kafka.address} RUMORWATCH_REDIS={redis.url}", flush=True)
            print("Kafka and Redis are running. Ctrl-C stops them and deletes their data.", file=sys.stderr)
            while True:
                signal.pause()
    except KeyboardInterrupt:
        pass
    except ServiceError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

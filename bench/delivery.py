"""What `rumorwatch deliver` spends on a backlog, with a webhook on loopback that answers at once.

python -m bench.delivery [--kafka HOST:PORT]
"""

import argparse
import secrets
import subprocess
import time
from contextlib import ExitStack

import psutil

from tests.live import COMMAND, produce, wait_until
from tests.receivers import alert, receiver
from tests.services import kafka_server


def measure(kafka: str, alerts: int) -> str:
    namespace = f"bench-{secrets.token_hex(4)}"
    produce(kafka, f"{namespace}.alerts", [alert(f"e{n}", text="word " * 600) for n in range(alerts)])
    command = [*COMMAND, "deliver", "--kafka", kafka, "--namespace", namespace, "--from-start"]
    command += ["--metrics-port=0", "--log-level=warning", f"--webhook-secret={secrets.token_hex(32)}"]
    with receiver() as server, subprocess.Popen([*command, "--webhook", server.url]) as process:
        try:
            watched = psutil.Process(process.pid)
            wait_until(lambda: server.accepted, "it has begun", pause_s=0.01)
            began, cpu_s, before = time.monotonic(), sum(watched.cpu_times()[:2]), len(server.accepted)
            wait_until(lambda: len(server.accepted) >= alerts, "all have come", 600, pause_s=0.01)
            rate = (alerts - before) / (time.monotonic() - began)
            cpu_ms = (sum(watched.cpu_times()[:2]) - cpu_s) / (alerts - before) * 1000
            return (
                f"| {alerts:,} | {rate:,.0f} | {cpu_ms:.1f} ms | {watched.memory_info().rss / 1e6:.0f} MB |"
            )
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kafka", help="default: a throwaway broker")
    with ExitStack() as stack:
        address = parser.parse_args().kafka or stack.enter_context(kafka_server()).address
        print("| Alerts | A second | CPU for each | Memory |\n|---|---|---|---|")
        for alerts in (1000, 10_000):
            print(measure(address, alerts))


if __name__ == "__main__":
    main()

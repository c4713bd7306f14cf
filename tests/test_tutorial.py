"""Runs the commands of docs/tutorial.md, and checks what the page says of them."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.live import consume, get, wait_until
from tests.made_up import read_jsonl
from tests.services.server import free_port

ROOT = Path(__file__).parents[1]


def test_the_tutorial_leads_from_an_export_to_a_verdict(kafka, redis_url, namespace, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    port = free_port()
    settings = {"kafka": kafka, "redis": redis_url, "namespace": namespace, "metrics_port": 0}
    environment = os.environ | {f"RUMORWATCH_{name.upper()}": str(value) for name, value in settings.items()}
    environment |= {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "XDG_STATE_HOME": str(tmp_path),
    }
    options = {"shell": True, "cwd": tmp_path, "env": environment}

    def cases(state):
        with suppress(OSError):
            return json.loads(get(port, f"/api/cases?state={state}")[1])["cases"]
        return []

    with ExitStack() as stack:
        for command in (
            "".join(blocks).replace("rumorwatch console", f"rumorwatch console --port {port}").splitlines()
        ):
            if " verdict " in command:
                wait_until(
                    lambda: sorted(each["events"] for each in cases("open")) == [1, 2], "both cases show"
                )
            elif " event " in command:
                wait_until(
                    lambda: b"town hall" in b"".join(consume(kafka, f"{namespace}.alerts")), "it is taken"
                )
                wait_until(lambda: cases("confirmed"), "the console shows it")
            if command.endswith("&"):
                process = stack.enter_context(subprocess.Popen(f"exec {command[:-1]}", **options))
                stack.callback(process.kill)
            else:
                result = subprocess.run(command, capture_output=True, text=True, **options)
                assert result.returncode == 0, result.stderr

    assert "was confirmed by ana: The town hall has denied it" in result.stdout
    assert (tmp_path / "report.html").is_file()
    alerts = {alert["event_id"]: alert for alert in read_jsonl(tmp_path / "alerts.jsonl")}
    assert (alerts.keys(), alerts["401"]["known_claim"]["id"]) == ({"101", "301", "401"}, "bicycles")

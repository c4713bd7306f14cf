"""What must stay true of the Docker deployment, read from its files so that no engine is needed."""

import re
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from rumorwatch.settings.parser import parse_settings

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
OURS = [name for name, service in SERVICES.items() if "build" in service]
LONG_RUNNING = sorted(SERVICES.keys() - {"demo"})


def test_ports_are_published_on_loopback_only() -> None:
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}
    assert [name for name, service in SERVICES.items() if "network_mode" in service] == []


@pytest.mark.parametrize("name", LONG_RUNNING)
def test_long_running_services_are_checked_and_restarted(name: str) -> None:
    assert SERVICES[name]["healthcheck"]["test"][0] in ("CMD", "CMD-SHELL")
    assert SERVICES[name]["restart"] == "unless-stopped"


@pytest.mark.parametrize("name", ["kafka", "redis", "prometheus", "grafana"])
def test_images_are_pinned_to_a_release(name: str) -> None:
    assert re.search(r":v?\d+\.\d+\.\d+", SERVICES[name]["image"])


def test_redis_keeps_all_state() -> None:
    _, *words = SERVICES["redis"]["command"]
    options = dict(zip(words[::2], words[1::2], strict=True))
    assert options["--appendonly"] == "yes"
    assert options["--maxmemory-policy"] == "noeviction"
    assert re.search(r"[1-9]\d*[mg]b", options["--maxmemory"])  # or RumorwatchRedisFilling could never fire
    assert "redis:/data" in SERVICES["redis"]["volumes"]


def test_kafka_writes_to_its_volume() -> None:
    kafka = SERVICES["kafka"]
    assert f"kafka:{kafka['environment']['KAFKA_LOG_DIRS']}" in kafka["volumes"]


def test_kafka_advertises_addresses_that_its_clients_can_reach() -> None:
    environment = SERVICES["kafka"]["environment"]
    bound, advertised = (
        dict(listener.split("://") for listener in environment[key].split(","))
        for key in ("KAFKA_LISTENERS", "KAFKA_ADVERTISED_LISTENERS")
    )
    assert SERVICES["kafka"]["ports"] == [advertised["HOST"] + bound["HOST"]]
    assert advertised["INTERNAL"] == "kafka" + bound["INTERNAL"]
    assert SERVICES["worker"]["environment"]["RUMORWATCH_KAFKA"] == advertised["INTERNAL"]
    assert advertised["INTERNAL"] in SERVICES["demo"]["command"]


@pytest.mark.parametrize("name", OURS)
def test_our_containers_are_unprivileged(name: str) -> None:
    final_stage = DOCKERFILE.rpartition("\nFROM ")[2]
    assert int(re.findall(r"^USER (\S+)", final_stage, re.MULTILINE)[-1]) != 0
    assert not SERVICES[name].keys() & {"user", "privileged", "cap_add"}
    assert SERVICES[name]["cap_drop"] == ["ALL"]


def test_workers_scale_and_prometheus_finds_them_all() -> None:
    worker = SERVICES["worker"]
    assert not worker.keys() & {"ports", "container_name"}
    assert worker["environment"]["RUMORWATCH_METRICS_HOST"] == "0.0.0.0"
    jobs = yaml.safe_load((ROOT / "deploy" / "prometheus.yml").read_text())["scrape_configs"]
    for name, job in zip(("worker", "deliver"), jobs, strict=True):
        (discovery,) = job["dns_sd_configs"]
        assert (discovery["names"], discovery["type"]) == ([name], "A")
        assert discovery["port"] == SERVICES[name]["environment"]["RUMORWATCH_METRICS_PORT"]


@pytest.mark.parametrize("name", OURS)
def test_our_containers_use_options_and_variables_that_exist(name: str) -> None:
    service = SERVICES[name]
    known = {f"RUMORWATCH_{field.name.upper()}" for field in fields(parse_settings(service["command"]))}
    assert {each for each in service.get("environment", {}) if each.startswith("RUMORWATCH")} <= known


@pytest.mark.parametrize("pattern", [r"torch==[\d.]+", r"https://download\.pytorch\.org/whl/\w+"])
def test_the_setup_script_and_the_manual_name_the_same_torch(pattern: str) -> None:
    (in_manual,) = set(re.findall(pattern, (ROOT / "docs/deploy.md").read_text()))
    assert set(re.findall(pattern, (ROOT / "scripts/setup").read_text())) == {in_manual}

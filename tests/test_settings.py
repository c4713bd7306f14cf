from pathlib import Path

from rumorwatch.settings.parser import parse_settings
from rumorwatch.settings.replay import ReplaySettings
from rumorwatch.settings.worker import RunSettings


def test_plain_python_has_the_defaults_of_the_command_line():
    assert parse_settings(["run"]) == RunSettings()
    assert parse_settings(["replay", "posts.jsonl"]) == ReplaySettings(path=Path("posts.jsonl"))


def test_an_option_wins_over_its_variable(monkeypatch):
    monkeypatch.setenv("RUMORWATCH_STATE_TTL", "2h")
    assert parse_settings(["run"]).state_ttl == 7200
    assert parse_settings(["run", "--state-ttl=1m"]).state_ttl == 60


def test_a_repeated_option_keeps_every_value_but_its_variables(monkeypatch):
    assert parse_settings(["run", "--model", "auto", "--model", "ours"]).model == ("auto", "ours")
    monkeypatch.setenv("RUMORWATCH_MODEL", "zh")
    assert parse_settings(["run", "--model", "ours"]).model == "ours"


def test_printed_settings_hold_no_secret():
    given = ["--kafka-password=hunter2", "--redis=redis://:hunter2@a", "--kafka-options=ssl_password=hunter2"]
    settings = parse_settings(["run", "--namespace=ours", *given])
    assert settings.kafka_password == "hunter2"
    assert "hunter2" not in f"{settings} {settings!r}"
    assert "namespace='ours'" in repr(settings)

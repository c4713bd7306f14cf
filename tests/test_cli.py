import os
import socket
import subprocess
import sys

import pytest

from rumorwatch.cli import main
from tests.live import rumorwatch
from tests.made_up import stream, write_jsonl


@pytest.fixture
def closed_port():
    """Bound but not listening, so that nothing else can answer on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_help_loads_no_heavy_library():
    code = "import sys, rumorwatch.cli as cli; cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "numpy", "kafka", "redis", "rich"} & set(loaded.split())


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("replay missing.jsonl", "there is no missing.jsonl; give"),
        ("replay posts.jsonl --threshold 90", "from 0 to 1"),
        ("replay posts.jsonl --deadline 2", "with a unit"),
        ("replay posts.jsonl --model nowhere", "no model folder nowhere; give"),
        ("replay posts.jsonl --model .", "cannot read model.json"),
        ("replay posts.jsonl --alerts posts.jsonl", "must be different files"),
        ("replay posts.jsonl --scores nowhere/scores", "a folder that exists"),
        ("replay posts.jsonl --speed 2", "add --kafka"),
        ("replay posts.jsonl --kafka {closed} --alerts a", "the workers do the scoring"),
        ("replay posts.jsonl --kafka {closed}", "cannot reach Kafka at {closed}"),
        ("train posts.jsonl --out model", "training needs 5 rumours"),
        ("train posts.jsonl --out model --word-vectors .", "config.json"),
        ("evaluate posts.jsonl", "has no labels"),
        ("train posts.jsonl --out posts.jsonl/model", "is a file"),
        ("train posts.jsonl --out model --profile paper --teacher .", "learns its own embeddings"),
        ("evaluate posts.jsonl --split time", "not one of claim, random, chronological"),
        ("evaluate posts.jsonl --model en --seeds 3", "--seeds trains a new model"),
        ("calibrate --out model", "needs an archive"),
        ("calibrate --out model --base-rate 1", "between 0 and 1"),
        ("calibrate posts.jsonl --out model", "use --alerts-per-day"),
        ("calibrate posts.jsonl --out model --alerts-per-day 5 --false-alarm-rate 0.1", "not allowed with"),
        ("run --kafka kafka://127.0.0.1:1", "HOST:PORT"),
        ("run --namespace a/b", "letters, digits"),
        ("run --alerts-topic rumorwatch.posts", "share a name"),
        ("run --redis :hunter2@127.0.0.1", "expected a URL"),
        ("run --redis redis://:hunter2@{closed}", "cannot reach Redis at {closed}"),
        ("run --redis {redis} --kafka {closed} --metrics-port 0", "cannot reach Kafka at {closed}"),
        ("event e --redis redis://nobody:hunter2@{redis_address}", "refused the login"),
        ("alerts --kafka {kafka} --namespace nobody", "there is no topic nobody.alerts"),
        ("", "COMMAND"),
    ],
)
def test_a_mistake_gets_one_line(command, says, tmp_path, closed_port, kafka, redis_url, monkeypatch, capsys):
    write_jsonl(tmp_path / "posts.jsonl", stream(0))
    names = {
        "closed": closed_port,
        "kafka": kafka,
        "redis": redis_url,
        "redis_address": redis_url.split("/")[2],
    }
    words = command.format(**names).split()
    if command.startswith(("replay", "train", "evaluate", "calibrate")):  # spares loading the models again
        monkeypatch.chdir(tmp_path)
        with pytest.raises(SystemExit) as ended:
            sys.exit(main(words))
        status, errors = ended.value.code, capsys.readouterr().err
    else:
        status, errors = (result := rumorwatch(*words, cwd=tmp_path)).returncode, result.stderr
    assert status in (1, 2)
    [line] = errors.splitlines()
    assert says.format(**names) in line
    assert "hunter2" not in line
    assert [path.name for path in tmp_path.iterdir()] == ["posts.jsonl"]


def test_a_bad_variable_is_named_and_help_shows_no_secret():
    environment = os.environ | {
        "RUMORWATCH_THRESHOLD": "high",
        "RUMORWATCH_REDIS": "redis://:hunter2@127.0.0.1",
    }
    assert "RUMORWATCH_THRESHOLD" in rumorwatch("run", env=environment).stderr
    shown = rumorwatch("run", "--help", env=environment).stdout
    assert "--redis URL" in shown
    assert "hunter2" not in shown

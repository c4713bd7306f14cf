"""The package as a whole: its wheel and its docs."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from rumorwatch.cli import main
from rumorwatch.extras import EXTRA_OF_MODULE
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.monitoring.metrics import metrics_page

ROOT = Path(__file__).parents[1]
WITHOUT_EXTRAS = f"import sys; sys.modules.update(dict.fromkeys({list(EXTRA_OF_MODULE)}))\n"


def test_the_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    files = (path for path in (ROOT / "rumorwatch").rglob("*.*") if "__pycache__" not in path.parts)
    assert not [path for path in files if not (site / path.relative_to(ROOT)).exists()]
    code = (
        WITHOUT_EXTRAS
        + "import rumorwatch.cli as cli; print(cli.__file__); cli.main(['demo', '--speed=1e9'])"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert shown.startswith(str(site))
    assert "RAISED" in shown


def test_a_plain_install_replays_and_says_how_to_train(tmp_path):
    posts = ROOT / "tests/formats/posts.jsonl"

    def run(*command):
        code = WITHOUT_EXTRAS + "from rumorwatch.cli import main; sys.exit(main())"
        return subprocess.run([sys.executable, "-c", code, *command], capture_output=True, text=True)

    replayed = run("replay", posts, "--report", tmp_path / "report.html")
    assert replayed.returncode == 0, replayed.stderr
    refused = run("train", posts, "--out", tmp_path / "model")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "pip install '.[train]'" in refused.stderr


def test_the_metrics_page_is_the_catalogues():
    assert (ROOT / "docs/metrics.md").read_text() == metrics_page() + "\n"


@pytest.mark.parametrize("topic", [role.replace("_", "-") for role in Topics._fields if role != "cases"])
def test_the_published_schemas_are_those_of_the_types(topic, capsys):
    assert main(["schema", topic]) == 0
    assert (ROOT / f"docs/schemas/{topic}.json").read_text() == capsys.readouterr().out


def test_every_link_in_the_docs_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, (page.name, path, anchor)


def test_the_docs_list_every_option_of_the_worker(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    options = set(re.findall(r"\[(--[a-z-]+)", capsys.readouterr().out))
    assert options
    assert options <= set(
        re.findall(
            r"`(--[a-z-]+)",
            "".join((ROOT / f"docs/{page}.md").read_text() for page in ("operations", "security")),
        )
    )

"""The cache of compiled code, tried on a copy of the decorator with a small kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rumorwatch

SOURCES = {
    "rates.py": "RATE = 2\n",
    "formula.py": "from rumorwatch.core.rates import RATE\ndef formula(x):\n    return RATE * x\n",
    "summing.py": "from rumorwatch.core import formula\n"
    "from rumorwatch.core.compiling import kernel\n"
    "inner = kernel(formula.formula, inline='always')\n"
    "@kernel\ndef outer(x):\n    return inner(x)\n",
}
RUN = "from rumorwatch.core.summing import outer; print(outer(5), outer.stats.cache_hits.total())"


@pytest.fixture
def core(tmp_path):
    package = Path(rumorwatch.__file__).parent
    (core := tmp_path / "rumorwatch/core").mkdir(parents=True)
    for name in ("__init__.py", "core/__init__.py", "core/compiling.py"):
        shutil.copy(package / name, core.parent / name)
    for name, source in SOURCES.items():
        (core / name).write_text(source)
    return core


def run(core, first="", **variables):
    """The kernel's result, and whether it came from the cache."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    command = [sys.executable, "-B", "-c", first + RUN]
    shown = subprocess.check_output(command, cwd=core.parents[1], env=kept | variables, text=True)
    return tuple(map(int, shown.split()))


def test_a_change_two_imports_away_is_compiled_in(core):
    assert [run(core), run(core)] == [(10, 0), (10, 1)]
    (core / "rates.py").write_text("RATE = 3\n")
    assert run(core) == (15, 0)


def test_a_process_that_outlives_an_upgrade_leaves_no_stale_code(core):
    upgrade = "import time, pathlib, rumorwatch.core.rates as r; time.sleep(0.05); "
    upgrade += "pathlib.Path(r.__file__).write_text('RATE = 3'); "
    assert [run(core, upgrade), run(core)] == [(10, 0), (15, 0)]


def test_with_no_folder_to_write_but_the_temporary_one(core, tmp_path):
    (blocked := core / "__pycache__").touch()  # a file in a folder's place stops even root
    variables = {"HOME": str(blocked), "TMPDIR": str(tmp_path)}
    assert [run(core, **variables), run(core, **variables)] == [(10, 0), (10, 1)]
    (tmp_path / f"rumorwatch-{os.getuid()}").chmod(0o777)
    assert run(core, **variables) == (10, 0)

"""`rumorwatch datasets`, against a figshare of our own."""

import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from rumorwatch.cli import main

CONTENT = b"made-up bytes" * 20_000


@pytest.fixture
def download(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (listing := tmp_path / "site/articles/6392078/files").parent.mkdir(parents=True)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"

        def run(served=CONTENT, **changes):
            (tmp_path / "site/file").write_bytes(served)
            file = {"name": "set.tar", "size": len(CONTENT), "download_url": f"{url}/file"}
            listing.write_text(
                json.dumps([file | {"computed_md5": hashlib.md5(CONTENT).hexdigest()} | changes])
            )
            return main(["datasets", "PHEME", f"--out={tmp_path / 'out'}", f"--figshare={url}"])

        yield run
        server.shutdown()


def test_only_a_set_whose_terms_allow_it_is_offered(capsys):
    assert main(["datasets"]) == 0
    shown = capsys.readouterr().out
    assert ("rumorwatch datasets pheme" in shown, "rumorwatch datasets ced" in shown) == (True, False)
    assert main(["datasets", "ced"]) == 1
    assert "no licence is stated" in capsys.readouterr().err


def test_a_download_shows_progress_and_is_not_repeated(download, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    assert download() == 0
    assert "260.0/260.0 kB" in capsys.readouterr().err
    assert download(served=b"") == 0
    assert (tmp_path / "out/pheme/set.tar").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"served": CONTENT[:-1]}, "cut short"),
        ({"name": "../set.tar"}, "names a file"),
        ({"download_url": "file:///made-up"}, "HTTPS"),
    ],
)
def test_a_bad_download_leaves_nothing(fault, named, download, tmp_path, capsys):
    assert (download(**fault), named in capsys.readouterr().err) == (1, True)
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]

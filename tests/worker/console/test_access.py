"""Who gets in, and what is refused."""

import sqlite3
from contextlib import closing
from ipaddress import ip_network
from itertools import product

import pytest
from jsonschema import validate

from rumorwatch.worker.console.desk.accounts import remove_account, set_account
from tests.made_up import post

WATCH = {"name": "Boats", "filters": {}}


def test_a_host_name_that_is_not_the_consoles_gets_nothing(bench):
    def status(host):
        return bench.api.get("/api/cases", headers={"host": host}).status_code

    own = ("localhost:8400", "127.0.0.1", "[::1]:80", "Review.example.org")
    others = ("other.example", "localhost.other.example", "a@localhost", "[", "")
    assert set(map(status, own)) == {200}
    assert set(map(status, others)) == {400}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 201),
        ({"origin": "http://localhost", "sec-fetch-site": "same-origin"}, 201),
        ({"origin": "https://review.example.org"}, 201),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"content-type": "text/plain"}, 415),
    ],
)
def test_a_change_that_another_site_asks_for_is_refused(bench, headers, status):
    assert bench.api.post("/api/watches", json=WATCH, headers=headers).status_code == status
    assert len(bench.get("/watches")) == (status == 201)


def test_a_request_that_is_too_large_or_malformed_is_refused_with_its_cause(bench):
    def send(content):
        return bench.api.post("/api/watches", content=content, headers={"content-type": "application/json"})

    large = b" " * (2**20 + 1)
    assert [send(each).status_code for each in (large, iter([large]))] == [413, 413]
    for content in (
        b"{",
        b"[" * 100_000,
        b'{"name": "\\ud800", "filters": {}}',
        b'{"name": "a", "filters": {"hours": NaN}}',
    ):
        assert (send(content).status_code in (400, 422), type(send(content).json()["detail"])) == (True, str)


def test_answers_and_errors_follow_the_published_schema(bench):
    bench.feed([post("p")])
    bench.act("confirm", "e", note="Seen before")
    schema = bench.api.get("/openapi.json").json()
    for path, query in product(
        (path for path, methods in schema["paths"].items() if "get" in methods), ("", "offset=-1")
    ):
        answer = bench.api.get(f"{path}?{query}".format(claim_id=bench.claim_of("e")))
        assert answer.status_code in (200, 422)
        documented = schema["paths"][path]["get"]["responses"]["200" if answer.is_success else "4XX"]
        validate(
            answer.json(),
            documented["content"]["application/json"]["schema"] | {"components": schema["components"]},
        )


def test_with_accounts_every_route_needs_a_session(bench):
    named_before = bench.client("ben")
    with bench.database.writing() as connection:
        set_account(connection, "ana", "correct horse")
    paths = bench.api.get("/openapi.json").json()["paths"]
    routes = [
        (method, path) for path, methods in paths.items() for method in methods if path != "/api/session"
    ]
    assert ("get", "/api/cases/{claim_id}/thread") in routes
    assert {named_before.request(method, path).status_code for method, path in routes} == {401}

    def sign_in(password):
        return bench.api.post("/api/session", json={"name": "ana", "password": password})

    assert sign_in("wrong").status_code == 401
    assert "HttpOnly" in sign_in("correct horse").headers["set-cookie"]
    assert bench.get("/status")["reviewer"] == "ana"
    assert [sign_in("wrong").status_code for _ in range(5)] == [401] * 4 + [429]
    with bench.database.writing() as connection:
        set_account(connection, "ben", "another horse")
        remove_account(connection, "ana")
    assert bench.api.get("/api/status").status_code == 401


def test_a_proxys_header_counts_only_from_the_proxy(open_bench):
    bench = open_bench(local_name=None, proxy_header="X-User", proxies=[ip_network("10.0.0.0/24")])

    def status(address, *names):
        return bench.client(address=address).get("/api/status", headers=[("X-User", name) for name in names])

    assert status("10.0.0.5", "Zoë".encode()).json()["reviewer"] == "Zoë"
    refused = [
        status("10.0.1.5", "ana"),
        status("10.0.0.5"),
        status("10.0.0.5", ""),
        status("10.0.0.5", "a", "b"),
    ]
    assert {each.status_code for each in refused} == {403}


@pytest.mark.parametrize("option", ["--host=0.0.0.0", "--host=", "--allowed-hosts=review.example.org"])
def test_it_will_not_serve_others_without_a_login(command, option):
    status, said = command("console", "--demo", "--port=0", option)
    assert (status, "needs a login" in said) == (1, True)


def test_accounts_are_kept_from_the_command_line(command, tmp_path, monkeypatch):
    path = tmp_path / "console.sqlite"
    monkeypatch.setenv("RUMORWATCH_CONSOLE_PASSWORD", "short")
    assert "too short" in command("console", "--database", path, "--add-account=ana")[1]
    monkeypatch.setenv("RUMORWATCH_CONSOLE_PASSWORD", "correct horse")
    assert command("console", "--database", path, "--add-account=ana")[0] == 0
    assert (b"horse" in path.read_bytes(), path.stat().st_mode & 0o077) == (False, 0)
    assert [command("console", "--database", path, "--remove-account=ana")[0] for _ in "12"] == [0, 1]


def test_a_file_that_is_not_the_consoles_is_left_alone(command, tmp_path):
    (tmp_path / "notes.txt").write_text("These are my notes, and they are no database at all.")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (a)")
    for name, cause in (("notes.txt", "not a database"), ("other.db", "another program")):
        before = (tmp_path / name).read_bytes()
        assert cause in command("console", "--database", tmp_path / name)[1]
        assert (tmp_path / name).read_bytes() == before

"""TLS and each SASL mechanism against a real broker, and the options behind them."""

import base64
import json
import os
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from kafka import KafkaConsumer

from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.python_client import open_client
from tests.live import produce, rumorwatch, wait_until
from tests.made_up import post
from tests.oracle import messy_records
from tests.services.secure import PASSWORD, USER, secure_kafka

RECORDS = messy_records(6, events=10)
WRONG = "not-the-Password-9"


@pytest.fixture(scope="module")
def broker(certificates):
    with secure_kafka(certificates) as addresses:
        yield addresses


def jwt(life_s=3600):
    claims = {"sub": USER, "iat": int(time.time()) - 100, "exp": int(time.time()) + life_s}
    parts = (base64.urlsafe_b64encode(json.dumps(each).encode()) for each in ({"alg": "none"}, claims))
    return "".join(f"{part.decode().rstrip('=')}." for part in parts)


@pytest.fixture(scope="module")
def token_url(certificates):
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
            granted = (self.headers["Authorization"], form) == (login, b"grant_type=client_credentials")
            self.send_response(200 if granted else 401)
            self.end_headers()
            self.wfile.write(
                json.dumps({"access_token": jwt(), "expires_in": 3600} if granted else {}).encode()
            )

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.cert, certificates.key)
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/token"
        server.shutdown()


@pytest.fixture
def spelt_out(broker, certificates, token_url, tmp_path):
    (tmp_path / "token").write_text(jwt() + "\n")
    (tmp_path / "expired").write_text(jwt(-50))
    words = {
        "sasl": f"--kafka {broker.sasl_ssl} --kafka-ca-file {certificates.ca}",
        "tls": f"--kafka {broker.mutual_tls} --kafka-ca-file {certificates.ca}",
        "login": f"--kafka-username {USER} --kafka-password {PASSWORD}",
        "wrong": f"--kafka-username {USER} --kafka-password {WRONG}",
    }
    names = words | {"broker": broker, "files": certificates, "token_url": token_url, "folder": tmp_path}
    return lambda options: options.format(**names).split()


@pytest.mark.parametrize(
    "options",
    [
        "{sasl} {login}",
        "{sasl} {login} --kafka-mechanism SCRAM-SHA-256",
        "{sasl} {login} --kafka-mechanism scram-sha-512",
        "{sasl} --kafka-token-file {folder}/token",
        "{sasl} {login} --kafka-token-url {token_url}",
        "{tls} --kafka-cert-file {files.cert} --kafka-key-file {files.key}",
    ],
)
def test_a_worker_logs_in(options, client, spelt_out, broker, namespace, thread_worker, finish, command):
    options += f" --kafka-client {client}"
    worker = thread_worker(*spelt_out(options))
    produce(broker.plain, f"{namespace}.posts", RECORDS)
    finish(RECORDS, broker.plain)
    worker.stop()
    assert "RAISED" in command("alerts", "--no-follow", "--namespace", namespace, *spelt_out(options))[1]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("{sasl} {wrong}", "refused the PLAIN login: wrong username or password"),
        ("{sasl} {wrong} --kafka-mechanism scram-sha-512", "SCRAM-SHA-512 login: wrong username or password"),
        ("{sasl} --kafka-token-file {folder}/expired", "wrong token"),
        ("{sasl} {wrong} --kafka-token-url {token_url}", "answered 401"),
        ("--kafka {broker.sasl_ssl} {login}", "is not trusted"),
        ("--kafka {broker.sasl_ssl}", "over plaintext"),
        ("{sasl}", "wants a login"),
        ("{tls}", "login and certificate that this port wants"),
        ("--kafka {broker.plain} {login} --kafka-protocol sasl_plaintext", "takes no SASL login"),
        ("{tls} --kafka-cert-file {folder}/token", "cannot load"),
        ("{tls} {login} --kafka-protocol ssl", "takes no login"),
        ("{sasl} --kafka-password " + WRONG, "needs both"),
        ("{sasl} {login} --kafka-token-url http://127.0.0.1/token", "must be https"),
    ],
)
def test_a_command_names_what_is_wrong(options, named, client, spelt_out, command):
    quick = ("--kafka-options", "bootstrap_timeout_ms=500", "--kafka-client", client)
    status, printed = command("alerts", *quick, *spelt_out(options))
    assert (status, named in printed) == (1, True), printed
    assert PASSWORD not in printed
    assert WRONG not in printed


def test_the_doctor_names_a_refused_login(spelt_out, services, tiny_folder, command):
    quick = ("--kafka-options", "bootstrap_timeout_ms=500", "--model", tiny_folder)
    _, printed = command("doctor", *services, *quick, *spelt_out("{sasl} {wrong}"))
    assert [line.split()[1] for line in printed.splitlines() if line.startswith("failed")] == ["kafka"]
    assert "wrong username or password" in printed


def test_no_secret_or_post_reaches_the_log_the_metrics_or_the_help(
    spelt_out, broker, redis_url, namespace, start_worker, tiny_folder
):
    secrets = {
        "RUMORWATCH_KAFKA_PASSWORD": PASSWORD,
        "RUMORWATCH_KAFKA_OPTIONS": f"ssl_password={PASSWORD}",
        "RUMORWATCH_REDIS": f"redis://default:{PASSWORD}@{redis_url.removeprefix('redis://')}",
    }
    options = (*spelt_out("{sasl}"), "--kafka-username", USER, "--model", tiny_folder, "--threshold", 0)
    worker = start_worker(*options, "--redis", secrets["RUMORWATCH_REDIS"], env=os.environ | secrets)
    produce(
        broker.plain,
        f"{namespace}.posts",
        [post("p", text="the confidential and the words"), (b"k", b"confidential")],
    )
    wait_until(lambda: worker.records_handled() == 2, "both are handled")
    shown = worker.get("/metrics")[1]
    assert worker.stop() == 0
    shown += str(worker.log())
    for args in (["--help"], ["--kafka-pasword", PASSWORD], [f"--kafka-p={PASSWORD}"]):
        result = rumorwatch("run", *args, env=os.environ | secrets)
        shown += result.stdout + result.stderr
    assert "dead letters" in shown
    assert PASSWORD not in shown
    assert "confidential" not in shown


def test_options_pass_through_with_their_types_to_the_clients_that_know_them(kafka):
    given = "client.rack=7 fetch_min_bytes=9 check_crcs=False linger_ms=5 'ssl_password=12 3'"
    target = kafka_of(parse_settings(["alerts", "--kafka", kafka, "--kafka-options", given]))
    consumer = open_client(target, KafkaConsumer, fetch_min_bytes=1)
    consumer.close()
    names = ("client_rack", "fetch_min_bytes", "check_crcs", "ssl_password")
    assert [consumer.config[name] for name in names] == ["7", 9, False, "12 3"]
    assert "12 3" not in repr(target)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ("acks=0", "sets acks itself"),
        ("enable.auto.commit=true", "sets enable_auto_commit itself"),
        ("no_such=1", "no setting 'no_such'"),
        ("fetch_min_bytes=many", "takes a number"),
        ("selector=x", "Python object"),
        (f"ssl_password=two {WRONG}", "quote a value"),
        (f"ssl_password='{WRONG}", "never closed"),
    ],
)
def test_a_bad_client_option_is_refused(given, named, kafka, command):
    status, printed = command("alerts", "--kafka", kafka, "--kafka-options", given)
    assert (status, named in printed, WRONG in printed) == (1, True, False)

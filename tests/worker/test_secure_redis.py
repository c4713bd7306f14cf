"""Redis with TLS and ACLs, behind Sentinel and as a Cluster."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
from redis.crc import key_slot

from rumorwatch.worker.redis.link import REDIS_ERRORS
from tests.live import open_store, produce, wait_until
from tests.oracle import messy_records
from tests.services.redis import local_redis
from tests.services.secure import PASSWORD, USER, cluster, sentinel_set

RECORDS = messy_records(7)
DOCUMENTED_RULES = re.search(
    r"ACL SETUSER rumorwatch on >PASSWORD ~rumorwatch:\* (.+)",
    (Path(__file__).parents[2] / "docs/security.md").read_text(),
)[1]


@pytest.fixture(scope="module")
def url_of(certificates):
    """A Redis with TLS whose users have the documented rights, or fewer. None may use CONFIG."""
    users = {USER: "", "managed": "-info", "forgetful": "-pexpire"}
    rules = [f"user {name} on >{PASSWORD} ~test-* {DOCUMENTED_RULES} {less}" for name, less in users.items()]
    with local_redis("\n".join([certificates.redis_config(), "user default off", *rules])) as server:
        yield (
            lambda user, password=PASSWORD: (
                f"rediss://{user}:{password}@{server.address}/2?ssl_ca_certs={certificates.ca}"
            )
        )


@pytest.mark.parametrize("user", [USER, "managed"])
def test_the_documented_rights_are_enough(
    user, url_of, kafka, namespace, services, thread_worker, finish, command
):
    options = (*services, "--redis", url_of(user))
    worker = thread_worker(*options)
    produce(kafka, f"{namespace}.posts", RECORDS)
    finish(RECORDS, redis_url=url_of(user))
    assert "Erased" in command("erase", "author", "u5", *options)[1]
    status, printed = command("doctor", *options)
    assert (status, "hides its settings" in printed) == (0, user == "managed")
    assert not worker.metric("rumorwatch_retries_total", cause="redis")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda url: url.replace(PASSWORD, PASSWORD + "x"), "refused the login: wrong or missing password"),
        (lambda url: url.replace(f"{USER}:{PASSWORD}@", ""), "refused the login"),
        (lambda url: url.replace(USER, "forgetful"), "denied PEXPIRE"),
        (lambda url: url.partition("?")[0], "is not trusted"),
        (lambda url: url.partition("?")[0].replace("rediss", "redis"), "rediss:// for TLS"),
        (lambda url: url + "&no_such=1", "no_such"),
        (lambda url: url.replace("rediss", "rediss+sentinel").replace("/2?", "?"), "no Sentinel service"),
    ],
)
def test_the_doctor_names_what_is_wrong(change, named, url_of, services, tiny_folder, command):
    status, printed = command("doctor", *services, "--model", tiny_folder, "--redis", change(url_of(USER)))
    assert (status, named in printed, PASSWORD in printed) == (1, True, False), printed


@pytest.mark.parametrize("layout", ["sentinel", "cluster"])
def test_a_failover_loses_nothing(
    layout, certificates, kafka, namespace, services, thread_worker, finish, command
):
    slot = key_slot(namespace.encode())
    with (
        sentinel_set(certificates) if layout == "sentinel" else cluster(certificates, slot) as (url, primary)
    ):
        doctor = ("doctor", *services, "--redis")
        assert "refused the login" in command(*doctor, url.replace(PASSWORD, "wrong"))[1]
        worker = thread_worker("--redis", url, "--batch-size", 10)
        produce(kafka, f"{namespace}.posts", RECORDS)
        wait_until(lambda: worker.records_handled() > 100, "it is at work", pause_s=0.01)
        primary.crash()

        def answers():
            with suppress(*REDIS_ERRORS):
                return open_store(url, namespace)

        wait_until(answers, "the replica has taken over")
        finish(RECORDS, redis_url=url, rebuilt=True)
        assert worker.metric("rumorwatch_retries_total", cause="redis")
        assert "Erased" in command("erase", "author", "u5", *services, "--redis", url)[1]
        assert command(*doctor, url)[0] == 0
        worker.stop()

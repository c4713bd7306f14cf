from contextlib import ExitStack, closing

import msgspec
import pytest
from fastapi.testclient import TestClient

from rumorwatch.core.scoring.folder import save_model
from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.console.api.app import create_app
from rumorwatch.worker.console.api.context import Context
from rumorwatch.worker.console.api.login import Login
from rumorwatch.worker.console.demo.memory import TOPICS, MemoryServices
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.inbox import take_records
from rumorwatch.worker.console.models import Models
from rumorwatch.worker.kafka.client import Record
from tests.made_up import tiny_model


class Bench:
    """The API on the real two stages, in memory. Every root that the tiny model scores alerts."""

    def __init__(self, database, models, **login):
        self.database, self.services = database, MemoryServices(database, models)
        login = Login(database, "session", **({"local_name": "ana"} | login))
        context = Context(database, login, self.services, models)
        self.app = create_app(context, ["review.example.org"])
        self.api, self.feed = self.client(), self.services.feed

    def client(self, name=None, address="127.0.0.1"):
        client = TestClient(self.app, "http://localhost", client=(address, 1))
        if name:
            assert client.post("/api/session", json={"name": name}).status_code == 204
        return client

    def get(self, path, **query):
        response = self.api.get(f"/api{path}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def texts(self, **filters):
        return [case["root"]["text"] for case in self.get("/cases", **filters)["cases"]]

    def claim_of(self, event_id):
        return self.services.session.case(event_id).claim_id

    def state_of(self, event_id):
        return self.get(f"/cases/{self.claim_of(event_id)}")["case"]["state"]

    def act(self, action, on, client=None, **more):
        return (client or self.api).post(
            f"/api/cases/{self.claim_of(on)}/actions", json={"action": action, **more}
        )

    def hear(self, role, value, key=None, at=2e9):
        value = value if isinstance(value, bytes) else msgspec.json.encode(value)
        take_records(self.database, TOPICS, [Record(getattr(TOPICS, role), 0, 0, int(at * 1000), key, value)])


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    save_model(tiny_model(languages=("en", "zh")), folder)
    return Models(parse_settings(["console", f"--model={folder}", "--threshold=0"]))


@pytest.fixture
def open_bench(tmp_path, tiny_models):
    with ExitStack() as stack:
        yield lambda name="console", **login: Bench(
            stack.enter_context(closing(Database(tmp_path / f"{name}.sqlite"))), tiny_models, **login
        )


@pytest.fixture
def bench(open_bench):
    return open_bench()

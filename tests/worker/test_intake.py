"""A batch is read as its records would be one by one."""

import json
from types import SimpleNamespace

import pytest

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import MAX_NESTING, MAX_RECORD_BYTES
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.intake import Intake, items_of
from tests.oracle import messy_records


def with_extra(extra):
    return b'{"id": 7, "event_id": "e", "created_at": "2026-03-01T10:02:00Z", "text": "", "x": %b}' % extra


def nested(levels):
    return with_extra(b"[" * (levels - 1) + b"]" * (levels - 1))


def sized(size):
    return with_extra(json.dumps("a" * (size - len(with_extra(b'""')))).encode())


@pytest.mark.parametrize("dialect", [Dialect(), Dialect("rumorwatch")], ids=["auto", "rumorwatch"])
def test_the_quick_way_keeps_the_same_limits(dialect):
    within = [nested(MAX_NESTING), sized(MAX_RECORD_BYTES), with_extra(b'"%b"' % (b"{" * 500))]
    beyond = [nested(MAX_NESTING + 1), sized(MAX_RECORD_BYTES + 1)]
    values = [*within, *(value for _, value in messy_records(0)), *beyond]
    intake = Intake([SimpleNamespace(topic="posts", value=value) for value in values], "verdicts", dialect)

    items = [(value, item) for value in values for item in items_of(value, dialect)]
    refused = [(record.value, error.reason) for record, error in intake.rejections([])]
    assert intake.entries == [item for _, item in items if not isinstance(item, BadPost)]
    assert refused == [(value, item.reason) for value, item in items if isinstance(item, BadPost)]
    assert [value for value, _ in refused if value in within + beyond] == beyond

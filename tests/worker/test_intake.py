"""What a worker makes of the records of a batch."""

import json

import pytest

from rumorwatch.core.engine.batch import Scored
from rumorwatch.core.records.json_input import MAX_NESTING, MAX_RECORD_BYTES
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.intake import Intake
from rumorwatch.worker.kafka.client import Record
from tests.oracle import messy_records


def with_extra(extra):
    return b'{"id": 7, "event_id": "e", "created_at": "2026-03-01T10:02:00Z", "text": "", "x": %b}' % extra


def nested(levels):
    return with_extra(b"[" * (levels - 1) + b"]" * (levels - 1))


def sized(size):
    return with_extra(json.dumps("a" * (size - len(with_extra(b'""')))).encode())


@pytest.mark.parametrize("dialect", [Dialect(), Dialect("rumorwatch")], ids=["auto", "rumorwatch"])
def test_the_limits_of_size_and_nesting_are_exact(dialect):
    within = [nested(MAX_NESTING), sized(MAX_RECORD_BYTES), with_extra(b'"%b"' % (b"{" * 500))]
    beyond = [nested(MAX_NESTING + 1), sized(MAX_RECORD_BYTES + 1)]
    values = [*within, *(value for _, value in messy_records(0)), *beyond]
    records = [Record("posts", 0, offset, 0, None, value) for offset, value in enumerate(values)]
    intake = Intake(records, "verdicts", dialect)

    refused = [each.record.value for each in intake.rejections(Scored())]
    assert len(intake.arrivals) + len(refused) == len(values)
    assert [value for value in refused if value in within + beyond] == beyond

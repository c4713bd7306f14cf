"""The JSON Schema of each topic, made from the types that workers read and write."""

from typing import Any

import msgspec

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.records.posts import MAX_TEXT_CHARS, PostRecord
from rumorwatch.core.records.verdicts import VerdictRecord
from rumorwatch.settings.topics import SchemaSettings
from rumorwatch.worker.formats.removals import MARKS, RemovalRecord
from rumorwatch.worker.records import DeadLetter, Erasure, ReplyLabels

_INPUTS = {"posts": PostRecord, "verdicts": VerdictRecord}
_OUTPUTS = {"alerts": Alert, "stances": ReplyLabels, "dead-letters": DeadLetter, "erasures": Erasure}


def _given(name: str, **rule: Any) -> dict[str, Any]:
    return {"required": [name], "properties": {name: rule or {"not": {"type": "null"}}}}


# What the decoders check beyond the types.
_RULES: dict[str, dict[str, Any]] = {
    "posts": {
        "anyOf": [
            {"allOf": [_given("created_at"), _given("text", maxLength=MAX_TEXT_CHARS)]},
            _given("deleted", enum=[True, 1]),
        ]
    },
    "verdicts": {
        "allOf": [
            {"oneOf": [_given("event_id"), _given("claim_id")]},
            {"oneOf": [_given("verdict"), _given("regroup")]},
        ]
    },
}


def schema_of(topic: str) -> dict[str, Any]:
    kind = (_INPUTS | _OUTPUTS)[topic]
    schema = msgspec.json.schema(kind)
    if topic in _OUTPUTS:  # a default lets an older record be read, but a worker writes every field
        for definition in schema["$defs"].values():
            definition["required"] = list(definition["properties"])
    rules = _RULES.get(topic, {})
    if topic == "posts":  # the topic also takes the removal of an account, or of a post by its id alone
        schema["$defs"] |= msgspec.json.schema(RemovalRecord)["$defs"]
        removal = {"$ref": "#/$defs/RemovalRecord", "oneOf": list(map(_given, sorted(MARKS)))}
        rules = {"anyOf": [{"$ref": schema.pop("$ref"), **rules}, removal]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, **rules}


def print_schema(args: SchemaSettings) -> None:
    print(msgspec.json.format(msgspec.json.encode(schema_of(args.topic))).decode())

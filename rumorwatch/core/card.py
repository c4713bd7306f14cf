"""`model.json`: what a model is, what it learnt from and how well it did."""

from typing import Annotated

import msgspec
from msgspec import Meta

MODEL_FORMAT = 1

_Size = Annotated[int, Meta(ge=1, le=4096)]


class Architecture(msgspec.Struct, kw_only=True):
    encoder: str
    aim_hidden: _Size = 24
    aim_hours: _Size = 48  # older posts get the dynamic attention of this hour
    stance_hidden: _Size = 12
    stance_filters: _Size = 8


class Source(msgspec.Struct, kw_only=True):
    """An archive, and how much of it the model saw."""

    name: str
    events: int
    posts: int
    rumour_labels: int
    stance_labels: int
    events_held_out: int


class Card(msgspec.Struct, kw_only=True):
    format: int = MODEL_FORMAT
    name: Annotated[str, Meta(pattern=r"^[\w.-]{1,64}$")]
    languages: list[str]
    positive_label: str
    threshold: Annotated[float, Meta(ge=0, le=1)]
    false_alarm_rate: float  # that the threshold was chosen for
    architecture: Architecture
    trained_on: list[Source]
    word_vectors: str | None  # the pretrained model that they came from
    seed: int
    validation: dict[str, float]

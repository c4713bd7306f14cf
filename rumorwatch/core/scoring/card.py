"""`model.json`: what a model is, what it learnt from and how well it did."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

MODEL_FORMAT = 3
OLDEST_MODEL_FORMAT = 2  # it lacks only fields that have defaults here

Profile = Literal["default", "paper"]

_Share = Annotated[float, Meta(ge=0, le=1)]
_Column = Annotated[int, Meta(ge=0)]
_Size = Annotated[int, Meta(ge=1, le=4096)]


class Architecture(msgspec.Struct, kw_only=True):
    profile: Profile = "default"
    encoder: str
    aim_hidden: _Size = 24
    aim_hours: _Size = 48  # older posts get the dynamic attention of this hour
    aim_units: Annotated[int, Meta(ge=0, le=4096)] = 0  # of the bounded AIM; 0 for the linear model
    stance_hidden: _Size = 12
    stance_filters: _Size = 8
    stance_from: Annotated[int, Meta(ge=0)] = 0  # the first column of a text's vector that it reads


class CloseReading(msgspec.Struct, kw_only=True):
    """How a model with a reader weighs a root and doubt. The columns are those of a text's vector."""

    reader: str  # its checksum
    screen_column: _Column
    screen_bias: float
    # By language, the screen's log-odds from which a root is read. In other languages every root is.
    screen_cuts: dict[str, float]
    reader_weight: float
    screen_weight: float
    offset: float
    doubt_column: _Column
    doubt_bias: float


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
    threshold: _Share
    thresholds: dict[str, _Share] = {}  # of the languages that have their own
    false_alarm_rate: float | None  # that the threshold was chosen for
    alerts_per_day: float | None = None  # or else this
    calibrated_on: str | None = None  # the archive that `calibrate` took the threshold from
    base_rate: Annotated[float, Meta(gt=0, lt=1)] = 0.5  # the share of rumours that confidence assumes
    architecture: Architecture
    close_reading: CloseReading | None = None
    trained_on: list[Source]
    word_vectors: str | None  # the pretrained model that they came from
    teacher: str | None = None  # the pretrained model that labelled replies for it
    tuned_from: str | None = None  # the version of the model that `train --from` began with
    seed: int
    validation: dict[str, float]

    def threshold_of(self, language: str) -> float:
        return self.thresholds.get(language, self.threshold)

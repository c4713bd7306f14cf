"""Gives a finished model more columns in its text vectors, and keeps every weight that it has."""

import numpy as np
from msgspec.structs import replace

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.scoring.aim import INPUT_LAYERS
from rumorwatch.core.scoring.encoder import NgramEncoder, Tensors
from rumorwatch.core.scoring.model import Model


def with_columns(base: Model, tensors: Tensors, root_term: Floats, *unread: Floats) -> Model:
    """The new columns come first. `root_term` is added to the root's term, and no network reads the others.

    `tensors` are those of the model's encoder, and may have gained rows.
    """
    assert isinstance(base.encoder, NgramEncoder)
    added, card = 1 + len(unread), base.card
    table = np.column_stack([root_term, *unread, tensors["table"]])
    encoder = NgramEncoder.from_tensors(tensors | {"table": table}, base.encoder.vocabulary.link_hosts)
    inputs = base.aim.keys() & {f"{layer}.weight" for layer in INPUT_LAYERS}
    aim = base.aim | {key: np.pad(base.aim[key], ((0, 0), (added, 0))) for key in inputs}
    aim["root_output.weight"][0, 0] = 1
    shape = replace(card.architecture, stance_from=card.architecture.stance_from + added)
    if plan := card.close_reading:
        plan = replace(plan, screen_column=plan.screen_column + added, doubt_column=plan.doubt_column + added)
    return Model(
        replace(card, architecture=shape, close_reading=plan), encoder, aim, base.stance, base.reader
    )

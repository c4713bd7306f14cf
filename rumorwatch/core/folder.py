"""Model folders on disk: `model.json` and `weights.safetensors`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from safetensors import SafetensorError

from rumorwatch.core.aim import make_aim
from rumorwatch.core.card import MODEL_FORMAT, OLDEST_MODEL_FORMAT, Card
from rumorwatch.core.doc2vec import Doc2VecEncoder
from rumorwatch.core.encoder import NgramEncoder, TextEncoder
from rumorwatch.core.errors import UserError
from rumorwatch.core.model import Model
from rumorwatch.core.stance_inputs import make_stance_net

CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"

_ENCODERS: dict[str, Callable[[dict[str, torch.Tensor]], TextEncoder]] = {
    NgramEncoder.KINDS[False]: NgramEncoder.from_tensors,
    NgramEncoder.KINDS[True]: partial(NgramEncoder.from_tensors, link_hosts=True),
    Doc2VecEncoder.kind: Doc2VecEncoder.from_tensors,
}


class _Stamp(msgspec.Struct):
    """Read before the rest of the card, whose shape may differ in another format."""

    format: int
    weights: str = ""  # the hash that ends the model's version


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(model.tensors()))
    card = msgspec.to_builtins(model.card) | {
        "format": MODEL_FORMAT,
        "weights": model.version.rpartition("-")[2],
    }
    (folder / CARD_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")


def load_model(folder: Path) -> Model:
    """Raises `UserError`, naming the file, for a folder that is incomplete, damaged or too new."""
    remedy = "copy the folder again, or make one with `rumorwatch train`"
    card_path, weights_path = folder / CARD_FILE, folder / WEIGHTS_FILE
    try:
        card_json = card_path.read_bytes()
        stamp = msgspec.json.decode(card_json, type=_Stamp)
        if not OLDEST_MODEL_FORMAT <= stamp.format <= MODEL_FORMAT:
            raise UserError(f"{card_path} has model format {stamp.format}; upgrade rumorwatch to use it")
        card = msgspec.json.decode(card_json, type=Card)
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"cannot read {card_path} ({error}); {remedy}") from None
    if card.architecture.encoder not in _ENCODERS:
        raise UserError(f"{card_path} needs the encoder {card.architecture.encoder!r}; upgrade rumorwatch")
    try:
        model = _assemble(card, safetensors.torch.load_file(weights_path))
    except (OSError, SafetensorError, KeyError, IndexError, RuntimeError) as error:
        raise UserError(f"cannot read {weights_path} ({str(error).splitlines()[0]}); {remedy}") from None
    if model.version != f"{card.name}-{stamp.weights}":
        raise UserError(f"{weights_path} does not match the checksum in {CARD_FILE}; {remedy}")
    return model


def _assemble(card: Card, tensors: dict[str, torch.Tensor]) -> Model:
    def part(prefix: str) -> dict[str, torch.Tensor]:
        """Copies, so that the file does not stay mapped."""
        return {
            name.removeprefix(prefix): value.clone()
            for name, value in tensors.items()
            if name.startswith(prefix)
        }

    shape = card.architecture
    encoder = _ENCODERS[shape.encoder](part("encoder."))
    aim = make_aim(encoder.dim, shape)
    aim.load_state_dict(part("aim."))
    stance = None
    if weights := part("stance."):
        stance = make_stance_net(encoder.dim, shape)
        stance.load_state_dict(weights)
    return Model(card, encoder, aim, stance)

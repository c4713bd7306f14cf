"""Model folders on disk: `model.json`, `weights.safetensors` and, for some, a reader."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
import safetensors.numpy
from safetensors import SafetensorError

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.card import MODEL_FORMAT, OLDEST_MODEL_FORMAT, Card
from rumorwatch.core.scoring.doc2vec import Doc2VecEncoder
from rumorwatch.core.scoring.encoder import NgramEncoder, Tensors, TextEncoder
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.reader import READER_FOLDER, Reader, load_reader
from rumorwatch.core.state.event_state import Root

BUNDLE_FOLDER = Path(__file__).parents[2] / "models"
CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"

_ENCODERS: dict[str, Callable[[Tensors], TextEncoder]] = {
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
    (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(model.tensors()))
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
        if stamp.format < OLDEST_MODEL_FORMAT:
            raise UserError(f"{card_path} has model format {stamp.format}, which is too old; train it again")
        if stamp.format > MODEL_FORMAT:
            raise UserError(f"{card_path} has model format {stamp.format}; upgrade rumorwatch to use it")
        card = msgspec.json.decode(card_json, type=Card)
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"cannot read {card_path} ({error}); {remedy}") from None
    if card.architecture.encoder not in _ENCODERS:
        raise UserError(f"{card_path} needs the encoder {card.architecture.encoder!r}; upgrade rumorwatch")
    reader = load_reader(reader_folder(folder), card.close_reading.reader) if card.close_reading else None
    try:
        model = _assemble(card, safetensors.numpy.load_file(weights_path), reader)
    except (OSError, SafetensorError, KeyError, IndexError, TypeError, ValueError) as error:
        raise UserError(f"cannot read {weights_path} ({str(error).splitlines()[0]}); {remedy}") from None
    if model.version != f"{card.name}-{stamp.weights}":
        raise UserError(f"{weights_path} does not match the checksum in {CARD_FILE}; {remedy}")
    try:
        model.read([Run(Root("", 0.0, None, ""), model.new_score_state(), [Post("", "", 0.0, "")])])
    except (KeyError, IndexError, ValueError):
        raise UserError(f"{weights_path} does not fit the architecture in {CARD_FILE}; {remedy}") from None
    return model


def reader_folder(folder: Path) -> Path:
    """A model's own, or one that it shares with the models beside it, or else the multilingual one."""
    places = (each / READER_FOLDER for each in (folder, folder.resolve().parent, BUNDLE_FOLDER))
    return next(filter(Path.is_dir, places), folder / READER_FOLDER)


def _assemble(card: Card, tensors: Tensors, reader: Reader | None) -> Model:
    def part(prefix: str) -> Tensors:
        return {name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)}

    encoder = _ENCODERS[card.architecture.encoder](part("encoder."))
    return Model(card, encoder, part("aim."), part("stance."), reader)

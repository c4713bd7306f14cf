"""The models in use, and which of them scores a language."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.folder import CARD_FILE, load_model
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.text.language import UNDETERMINED

BUNDLED = ("en", "zh")
_BUNDLE_FOLDER = Path(__file__).parents[2] / "models"


class Detector(NamedTuple):
    model: Model
    threshold: float


class Catalogue:
    def __init__(self, models: Sequence[Model], threshold: float | None = None) -> None:
        """`threshold` replaces each model's own."""
        self.detectors = [
            Detector(model, model.card.threshold if threshold is None else threshold) for model in models
        ]
        self.by_version = {detector.model.version: detector for detector in self.detectors}
        self.by_language: dict[str, Detector] = {}
        for detector in self.detectors:
            for language in detector.model.card.languages:
                if (other := self.by_language.setdefault(language, detector)) is not detector:
                    raise UserError(
                        f"models {other.model.card.name} and {detector.model.card.name} both cover "
                        f"{language!r}; give --model the folder of one"
                    )
        if len(models) == 1:  # a root of only a link or emoji leaves no doubt about which model to use
            self.by_language[UNDETERMINED] = self.detectors[0]


def model_folders(choice: str) -> list[Path]:
    """`choice` is the value of `--model`: a model's folder, a folder of those, a bundled name, or "auto"."""
    if choice == "auto":
        return [_BUNDLE_FOLDER / name for name in BUNDLED]
    if choice in BUNDLED:
        return [_BUNDLE_FOLDER / choice]
    if not Path(choice).is_dir():
        raise UserError(f"there is no model folder {choice}; give auto, en, zh or a folder made by `train`")
    inner = sorted(card.parent for card in Path(choice).glob(f"*/{CARD_FILE}"))
    return inner if inner and not Path(choice, CARD_FILE).exists() else [Path(choice)]


def open_catalogue(choice: str, threshold: float | None = None) -> Catalogue:
    return Catalogue([load_model(folder) for folder in model_folders(choice)], threshold)

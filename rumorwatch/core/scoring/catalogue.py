"""The models in use, and which of them scores a language."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.folder import BUNDLE_FOLDER, CARD_FILE, load_model
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.text.language import UNDETERMINED

BUNDLED = ("en", "zh", "multi")

Choice = str | Sequence[str]  # the value of `--model`, or its values


class Detector(NamedTuple):
    model: Model
    threshold: float


class Catalogue:
    def __init__(self, models: Sequence[Model], threshold: float | None = None) -> None:
        """`threshold` replaces each model's own."""

        def detector(model: Model, own: float) -> Detector:
            return Detector(model, own if threshold is None else threshold)

        self.by_language: dict[str, Detector] = {}
        for model in models:
            for language in model.card.languages:
                own = detector(model, model.card.threshold_of(language))
                other = self.by_language.setdefault(language, own).model
                if other is not model:
                    raise UserError(
                        f"models {other.card.name} and {model.card.name} both cover "
                        f"{language!r}; give --model the folder of one"
                    )
        self.detectors = [detector(model, model.card.threshold) for model in models]  # one for each model
        self.by_version = {each.model.version: each for each in self.detectors}
        if len(models) == 1:  # a root of only a link or emoji leaves no doubt about which model to use
            self.by_language.setdefault(UNDETERMINED, self.detectors[0])

    def detector_of(self, version: str, language: str) -> Detector | None:
        """The model of that version, if it is in use, with its threshold for the language."""
        own = self.by_language.get(language)
        return own if own and own.model.version == version else self.by_version.get(version)


def model_folders(choice: Choice) -> list[Path]:
    """Each value is a model's folder, a folder of those, a bundled name, or "auto" for all of those names."""
    if not isinstance(choice, str):
        return list(dict.fromkeys(folder for each in choice for folder in model_folders(each)))
    if choice == "auto":
        return [BUNDLE_FOLDER / name for name in BUNDLED]
    if choice in BUNDLED:
        return [BUNDLE_FOLDER / choice]
    if not Path(choice).is_dir():
        raise UserError(
            f"there is no model folder {choice}; give auto, {', '.join(BUNDLED)} or a folder made by `train`"
        )
    inner = sorted(card.parent for card in Path(choice).glob(f"*/{CARD_FILE}"))
    return inner if inner and not Path(choice, CARD_FILE).exists() else [Path(choice)]


def open_models(choice: Choice) -> dict[Path, Model]:
    """By folder. A bundled model gives up the languages that one of the others covers."""
    models = {folder: load_model(folder) for folder in model_folders(choice)}
    taken = {
        code for at, model in models.items() if at.parent != BUNDLE_FOLDER for code in model.card.languages
    }
    for folder, model in models.items():
        if folder.parent == BUNDLE_FOLDER:
            model.card.languages = [code for code in model.card.languages if code not in taken]
    return {folder: model for folder, model in models.items() if model.card.languages}


def open_catalogue(choice: Choice, threshold: float | None = None) -> Catalogue:
    return Catalogue(list(open_models(choice).values()), threshold)

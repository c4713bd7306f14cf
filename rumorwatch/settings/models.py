"""Which model scores, and the commands that make, measure and calibrate one."""

from functools import partial
from pathlib import Path

from rumorwatch.settings.declaring import Settings, argument, command, flag, option
from rumorwatch.settings.formats import ARCHIVE_HELP, ArchiveSettings
from rumorwatch.settings.values import number, one_of, probability

DEFAULT_FALSE_ALARM_RATE = 0.02
DEFAULT_BASE_RATE = 0.01
SPLITS = {  # and what each tests on
    "claim": "a fifth of the claims, with near-copies kept together",
    "random": "22.5% of the events at random, so that near-copies of them are trained on",
    "chronological": "the latest fifth of the events",
    "story": "each story, left out in turn",
    "source": "each source, left out in turn",
    "published": "its published test split",
}

_MODEL_HELP = "a model folder, en, zh, multi, or auto for those three; repeat it to use several"
_FALSE_ALARM_HELP = (
    f"share of ordinary traffic, or else of non-rumours, that may alert (default: {DEFAULT_FALSE_ALARM_RATE})"
)
_ARCHIVES_HELP = f"{ARCHIVE_HELP}; one with no labels counts as ordinary traffic"
_OVERWRITE_HELP = "replace a model that is already in DIR"
_base_rate = number(float, 1e-6, 1 - 1e-6, "a share between 0 and 1, such as 0.01")
_plain = partial(option, variable=False)
_training = partial(_plain, group="training options")


class ModelSettings(Settings):
    model: str | tuple[str, ...] = option("M", str, _MODEL_HELP, "auto", repeatable=True)


class ThresholdSettings(Settings):
    threshold: float | None = option(
        "P", probability, "confidence that raises an alert (default: the model's)"
    )


class RecipeSettings(Settings):
    profile: str | None = _training(
        "P", one_of("default", "paper"), "default, or paper for both models as published"
    )
    false_alarm_rate: float | None = _training("SHARE", probability, _FALSE_ALARM_HELP)
    word_vectors: str | None = _training(
        "MODEL", str, "a sentence encoder, by hub name or folder, whose word vectors help with unseen topics"
    )
    teacher: str | None = _training(
        "MODEL",
        str,
        "a BERT-style model to fine-tune on stance, and have label the other replies; slow, but cached",
    )


class LearningSettings(ArchiveSettings):
    paths: list[Path] = argument("PATH", Path, _ARCHIVES_HELP, nargs="+")
    seed: int = _plain(
        "N", number(int, 0, 2**32 - 1, "a whole number from 0"), "for every random choice", "0"
    )


@command("train", "make a model folder from labelled archives", "replay.training.command:train")
class TrainSettings(RecipeSettings, LearningSettings):
    out: Path = _plain("DIR", Path, "the model takes its name", required=True)
    overwrite: bool = flag(_OVERWRITE_HELP)
    base: str | None = _plain(
        "M",
        str,
        "fine-tune this model (a folder, en, zh, multi or auto) instead of starting afresh",
        name="from",
    )
    hold_out: float = _plain("SHARE", probability, "share of claims to leave for `evaluate`", "0")
    reader: str | None = _training(
        "DIR", str, "for a model that reads roots closely: a folder made by `train-reader`, en or multi"
    )
    languages: str | None = _training("CODES", str, "those that a model with a reader covers, such as es,pt")
    primer: list[Path] | None = _training(
        "PATH", Path, "more archives with stance labels, which only the teacher learns from", nargs="+"
    )


@command(
    "train-reader",
    "fine-tune a transformer to read roots closely",
    "replay.training.reader.command:train_reader",
)
class TrainReaderSettings(LearningSettings):
    out: Path = _plain("DIR", Path, "for the reader; give it to `train --reader`", required=True)
    overwrite: bool = flag("replace a reader that is already in DIR")
    base: str = _plain(
        "MODEL",
        str,
        "a BERT-style model, by hub name or folder",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    )
    layers: int | None = _plain(
        "N",
        number(int, 1, 99, "a whole number from 1"),
        "keep only the base's lowest N layers",
    )
    languages: str | None = _plain("CODES", str, "learn only from roots in these, such as es,pt")
    review: list[Path] | None = _plain(
        "PATH", Path, "archives of what it gets wrong, for a short second pass among other posts", nargs="+"
    )
    teacher: Path | None = _plain("DIR", Path, "a larger reader, made by this command, for it to imitate")
    practice: list[Path] | None = _plain(
        "PATH", Path, "more archives, whose roots only the teacher labels", nargs="+"
    )
    posts: int = _plain(
        "N", number(int, 100, 10**8, "a whole number from 100"), "the most labelled posts to show it", "80000"
    )
    rounds: int = _plain("N", number(int, 1, 99, "a whole number from 1"), "times to show it them all", "1")


@command(
    "evaluate",
    "measure a model on labelled events that it never saw",
    "replay.evaluation.command:evaluate",
    epilog="It measures --model, or the bundled models. Given --split or a training option instead, "
    "it trains new models on one side of the split and measures them on the other.",
)
class EvaluateSettings(ThresholdSettings, RecipeSettings, ArchiveSettings):
    paths: list[Path] = argument("PATH", Path, _ARCHIVES_HELP, nargs="+")
    model: str | tuple[str, ...] | None = option("M", str, _MODEL_HELP, repeatable=True)
    split: str | None = _plain(
        "S",
        one_of(*SPLITS),
        f"{', '.join(SPLITS)} (default: published if the archive has one, or else claim)",
    )
    base_rate: float = _plain(
        "SHARE",
        _base_rate,
        "share of rumours in your feed, for the precision of alerts",
        str(DEFAULT_BASE_RATE),
    )
    json: bool = flag("print one JSON object")
    seeds: int | None = _training(
        "N",
        number(int, 1, 100, "a whole number from 1 to 100"),
        "train with this many seeds, and report the mean (default: 1)",
    )


@command(
    "calibrate", "copy a model with a threshold and base rate of your own", "replay.calibration:calibrate"
)
class CalibrateSettings(ModelSettings, ArchiveSettings):
    path: Path | None = argument("PATH", Path, ARCHIVE_HELP, nargs="?")
    out: Path = _plain("DIR", Path, "for the copy; give it to --model", required=True)
    overwrite: bool = flag(_OVERWRITE_HELP)
    false_alarm_rate: float | None = _plain("SHARE", probability, _FALSE_ALARM_HELP, exclusive="aim")
    alerts_per_day: float | None = _plain(
        "N",
        number(float, 1e-6, 1e9, "a positive number, such as 50"),
        "instead, for an archive without labels",
        exclusive="aim",
    )
    base_rate: float | None = _plain(
        "SHARE", _base_rate, "share of rumours in your feed, which confidence then assumes"
    )


@command("datasets", "list the public data sets, or download some", "replay.datasets:datasets")
class DatasetsSettings(Settings):
    names: list[str] = argument("NAME", str.lower, "the sets to download", nargs="*")
    out: Path = _plain("DIR", Path, "where their folders go", Path())
    figshare: str = option("URL", str, "figshare's API, or a mirror of it", "https://api.figshare.com/v2")

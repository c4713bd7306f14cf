"""Puts a model in a folder, and only whole."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.folder import CARD_FILE, WEIGHTS_FILE, save_model
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.reader import READER_FOLDER
from rumorwatch.replay.seen import SEEN_FILE, save_seen

_FILES = (WEIGHTS_FILE, SEEN_FILE, CARD_FILE)


def check_destination(out: Path, overwrite: bool, files: Sequence[str] = _FILES) -> None:
    """Called before the work, so that none is wasted."""
    if not overwrite and any((out / name).exists() for name in files):
        raise UserError(f"{out} already holds a model; choose another --out, or add --overwrite")
    nearest = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file; give --out a folder")
    with TemporaryDirectory(dir=nearest):  # fails if the place is not writable
        pass


def destinations(folders: Sequence[Path], out: Path, overwrite: bool) -> list[Path]:
    """Where the copies of these model folders go, each checked."""
    outs = [out] if len(folders) == 1 else [out / folder.name for folder in folders]
    if len(outs) > 1 and (out / CARD_FILE).exists():  # it would hide the new ones
        raise UserError(f"{out} holds a single model, and there are several to write; choose another --out")
    for each in outs:
        check_destination(each, overwrite)
    return outs


def write_folder(model: Model, seen: Iterable[str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out) as staging:
        save_model(model, Path(staging))
        save_seen(seen, Path(staging))
        # The models of one folder, such as the bundled ones, can share a reader that lies beside them.
        if model.reader and model.reader.folder.resolve() != out.resolve().parent / READER_FOLDER:
            model.reader.copy_to(Path(staging, READER_FOLDER))
            shutil.rmtree(out / READER_FOLDER, ignore_errors=True)
            shutil.move(Path(staging, READER_FOLDER), out)
        for file in _FILES:
            shutil.move(Path(staging, file), out / file)

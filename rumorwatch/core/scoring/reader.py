"""The reader: a small transformer that says how much a root is like a rumour, and whether it claims anything.

Its folder holds the network and the tokenizer. Several models can share one.
"""

import hashlib
import shutil
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.onnx_text import OnnxText

READER_FOLDER = "reader"
NETWORK_FILE, TOKENIZER_FILE = "reader.onnx", "tokenizer.json"
_REPORT_WEIGHT = 2.0  # there are far more kinds of news than a reader has seen
_REMEMBERED_WORDINGS = 4096  # a claim that spreads is posted many times over


class Impression(NamedTuple):
    rumour_log_odds: float
    claim_chance: float  # that the text is a rumour or a report, and not just talk


class Reader:
    def __init__(self, folder: Path, checksum: str, network: OnnxText) -> None:
        self.folder, self.checksum, self.network = folder, checksum, network

        @lru_cache(_REMEMBERED_WORDINGS)
        def read(wording: str) -> Impression:
            ordinary, report, rumour = np.exp(network.outputs(wording)[0].astype(np.float64)).tolist()
            return Impression(
                float(np.log(rumour / (ordinary + _REPORT_WEIGHT * report))),
                (report + rumour) / (ordinary + report + rumour),
            )

        self.read = read

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name in (NETWORK_FILE, TOKENIZER_FILE):
            shutil.copyfile(self.folder / name, folder / name)


_IN_USE: WeakValueDictionary[str, OnnxText] = WeakValueDictionary()


def load_reader(folder: Path, checksum: str | None = None) -> Reader:
    """Raises `UserError` if a file is missing or damaged, or the reader is not the one with that checksum."""
    remedy = "a model never scores without its reader, so copy the folder or install rumorwatch again"
    files = folder / NETWORK_FILE, folder / TOKENIZER_FILE
    try:
        digests = [hashlib.sha256(each.read_bytes()).digest() for each in files]
    except OSError as error:
        raise UserError(f"cannot read {error.filename} ({error.strerror}); {remedy}") from None
    found = hashlib.sha256(b"".join(digests)).hexdigest()[:16]
    if checksum not in (None, found):
        raise UserError(f"the reader in {folder} is damaged, or is not the model's own; {remedy}")
    try:
        network = _IN_USE[found] = _IN_USE.get(found) or OnnxText(*files)
    except Exception as error:  # the two libraries share no narrower class
        raise UserError(
            f"cannot load the reader in {folder} ({str(error).splitlines()[0]}); {remedy}"
        ) from None
    return Reader(folder, found, network)

"""`rumorwatch datasets`: the public sets that the readers know, and downloads where their terms allow."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import msgspec
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from rumorwatch.core.errors import UserError
from rumorwatch.settings.models import DatasetsSettings
from rumorwatch.worker.commands.display import inert, make_console

_TIMEOUT_S = 30
_UNSTATED = "no licence is stated, so fetch it from its home and ask its authors"


class DataSet(NamedTuple):
    what: str
    credit: str
    home: str
    terms: str
    figshare_article: int | None = None


_MA = "Ma et al., IJCAI 2016", "https://www.ijcai.org/Proceedings/16/Papers/537.pdf (which links rumdect.zip)"
DATA_SETS = {
    "pheme": DataSet(
        "6,425 English threads of nine news stories; a rumour was unverified when posted",
        "Kochkina et al. 2018",
        "https://doi.org/10.6084/m9.figshare.6392078",
        "annotations CC BY; the tweets remain their authors'",
        6392078,
    ),
    "pheme-scheme": DataSet(
        "330 English and German threads with stances, and who follows whom",
        "Zubiaga et al. 2016",
        "https://doi.org/10.6084/m9.figshare.2068650",
        "annotations CC BY; the tweets remain their authors'",
        2068650,
    ),
    "rumoureval2019": DataSet(
        "Twitter and Reddit threads with stances",
        "Gorrell et al. 2019, SemEval-2019 task 7",
        "https://doi.org/10.6084/m9.figshare.8845580",
        "CC BY 4.0",
        8845580,
    ),
    "rumoureval2017": DataSet(
        "5,568 tweets with stances",
        "Derczynski et al. 2017, SemEval-2017 task 8",
        "https://alt.qcri.org/semeval2017/task8/",
        "fetch it from its home; the same tweets are in rumoureval2019",
    ),
    "ced": DataSet(
        "3,387 Chinese Weibo events; a rumour was ruled false",
        "Song et al. 2018",
        "https://github.com/thunlp/Chinese_Rumor_Dataset",
        _UNSTATED,
    ),
    "weibo": DataSet("4,664 Chinese Weibo events; a rumour was ruled false", *_MA, _UNSTATED),
    "twitter": DataSet("English events from Snopes, as tweet ids only", *_MA, _UNSTATED),
}


class _File(msgspec.Struct):
    name: str
    size: int
    download_url: str
    computed_md5: str


def datasets(args: DatasetsSettings) -> None:
    console = make_console()
    for name in args.names:
        if name not in DATA_SETS:
            raise UserError(f"there is no data set {inert(name)!r}; choose from {', '.join(DATA_SETS)}")
        if not (found := DATA_SETS[name]).figshare_article:
            raise UserError(f"{name} cannot be downloaded here: {found.terms}. Its home is {found.home}")
    for name in args.names or DATA_SETS:
        found = DATA_SETS[name]
        console.print(name, style="bold")
        console.print(f"  {found.what}\n  By {found.credit}: {found.home}\n  Terms: {found.terms}")
        if args.names:
            _fetch(f"{args.figshare.rstrip('/')}/articles/{found.figshare_article}/files", args.out / name)
            console.print(f"  It is in {args.out / name}. Give that folder to replay, train or evaluate.")
        elif found.figshare_article:
            console.print(f"  Download: rumorwatch datasets {name}")


def _fetch(listing_url: str, folder: Path) -> None:
    try:
        with urlopen(listing_url, timeout=_TIMEOUT_S) as response:
            files = msgspec.json.decode(response.read(2**20), type=list[_File])
        if not files:
            raise ValueError("it lists no file")
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            if Path(file.name).name != file.name or file.name.startswith(".") or not file.name:
                raise ValueError(f"it names a file {inert(file.name)!r}")
            if not file.download_url.startswith(("https://", listing_url.partition("/articles/")[0] + "/")):
                raise ValueError("it links a file by other means than HTTPS")
            _download(file, folder / file.name)
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"cannot download from {listing_url} ({error}); try again, or use the set's home"
        ) from None


def _download(file: _File, path: Path) -> None:
    """The file gets its name only once it is whole."""
    if path.exists():
        with path.open("rb") as present:
            if hashlib.file_digest(present, "md5").hexdigest() != file.computed_md5:
                raise UserError(f"{path} exists and is not the published file; move it away, or give --out")
        return
    partial, digest = path.with_name(f".{path.name}.partial"), hashlib.md5()
    console = make_console(stderr=True)
    columns = "  Downloading", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    try:
        with (
            urlopen(file.download_url, timeout=_TIMEOUT_S) as response,
            partial.open("wb") as out,
            Progress(*columns, console=console, disable=not console.is_terminal) as progress,
        ):
            task = progress.add_task("", total=file.size)
            while out.tell() <= file.size and (chunk := response.read(2**16)):
                out.write(chunk)
                digest.update(chunk)
                progress.advance(task, len(chunk))
        if digest.hexdigest() != file.computed_md5:
            raise ValueError(f"{inert(file.name)} arrived cut short or damaged")
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)

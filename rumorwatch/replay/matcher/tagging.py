"""Trains the tagger, which marks a text's names, and the words with which it denies a claim.

Names are learnt from capital letters, which the encoder never sees. Denials are learnt from real claims put
into the made-up frames of frames.txt.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from rumorwatch.core.matching.encoder import MAX_PIECES, encode
from rumorwatch.core.matching.pieces import pieces_and_spans
from rumorwatch.core.matching.reading import MEANING_SIZE, SENSE_SIZE
from rumorwatch.core.matching.words import HAN, WORD, lowered, passages_of, plain_text
from rumorwatch.replay.matcher.corpus import ORDINARY, Part, posts_in, rows_of

_FRAMED = {"en": 5500, "zh": 2400, "es": 500, "pt": 400, "fr": 400, "de": 400}
_FRAMED_IN_ANOTHER = 120
_UNKNOWN = -1
_CHOICE = re.compile(r"\(([^()]*)\)")
_CHINESE_NAME = re.compile(
    "北京|上海|天津|重庆|广州|深圳|武汉|成都|西安|南京|杭州|郑州|长沙|青岛|苏州|沈阳|大连|厦门|昆明|合肥|济南|福州|"
    "哈尔滨|石家庄|河北|河南|山东|山西|湖北|湖南|广东|广西|江苏|江西|浙江|安徽|福建|四川|贵州|云南|陕西|甘肃|新疆|"
    "西藏|辽宁|吉林|黑龙江|海南|台湾|香港|[中美英法德韩泰]国|日本|印度|俄罗斯|乌克兰|以色列|伊朗|特朗普|拜登|普京|"
    "钟南山|张文宏|马云|成龙|刘德华|华为|肯德基|麦当劳"
)
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩冯邓曹"
_NAME_CHARS = "安宁阳江山平东南西兴华德庆昌泰永清青白河湖川州城林丰康明"
_NAME_CHARS += "伟芳娜敏静丽强磊军洋勇艳杰娟涛超秀霞刚桂英峰波辉玉云海金龙"


class Marked(NamedTuple):
    """For each character: 1, 0 or unknown."""

    text: str
    names: list[int]
    denials: list[int]


def frames() -> dict[str, list[str]]:
    found, language = defaultdict(list), ""
    for line in (Path(__file__).parent / "frames.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            language = line.strip("[]")
        elif line and not line.startswith("#"):
            found[language].append(line)
    return found


def with_names(claim: str, language: str) -> Marked:
    text = " ".join(plain_text(claim).split())
    names = [0] * len(text)
    if language == "zh":
        for found in _CHINESE_NAME.finditer(text):
            names[found.start() : found.end()] = [1] * len(found[0])
    elif language not in ("en", "es", "pt", "fr") or sum(map(str.isupper, text)) > len(text) / 11:
        names = [_UNKNOWN] * len(text)
    else:
        for found in WORD.finditer(text):
            if found[0][0].isupper():
                opens = text[: found.start()].rstrip()[-1:] in ".!?:\"“‘'" or len(found[0]) == 1
                names[found.start() : found.end()] = [_UNKNOWN if opens else 1] * len(found[0])
    return Marked(text, names, [0] * len(text))


def with_a_made_up_name(claim: Marked, rng: random.Random) -> Marked:
    """Chinese has no capitals to learn from, and the list of names is short."""
    own = "".join(rng.choices(_NAME_CHARS, k=2))
    name, before, after = rng.choice(
        [
            (
                own + rng.choice("市市县区镇村省路"),
                ["", "", "听说", "在", "今天", "昨晚在"],
                ["", "", "的", "有人说"],
            ),
            (
                rng.choice(_SURNAMES) + own[rng.randrange(2) :],
                ["", "演员", "专家", "学生", "市长"],
                ["说", "称", "", "今天"],
            ),
            (
                rng.choice(_CHINESE_NAME.pattern.split("|")[:44]),
                ["", "听说", "在", "今天在"],
                ["", "的", "一小区"],
            ),
        ]
    )
    before_, after_ = rng.choice(before), rng.choice(after)
    at = rng.choice([0, *(found.end() for found in re.finditer("[,在]", claim.text))])
    names = [0] * len(before_) + [1] * len(name) + [0] * len(after_)
    text = claim.text[:at] + before_ + name + after_ + claim.text[at:]
    return Marked(text, claim.names[:at] + names + claim.names[at:], [0] * len(text))


def framed(claim: Marked, frame: str, rng: random.Random) -> Marked:
    frame = plain_text(_CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), frame))
    if "{}" not in frame:
        joint = rng.choice(
            ["。", "!", ",", " ", " ", ". "]
            if re.search(f"[{HAN}]", frame)
            else [". ", ". ", "! ", " - ", ", ", " "]
        )
        frame = frame if rng.random() < 0.6 else frame.rstrip(".。")
        frame = f"{{}}{joint}{frame}" if rng.random() < 0.65 else f"{frame.rstrip('.。')}{joint}{{}}"
    text, names, denials = "", list[int](), list[int]()
    for at, run in enumerate(frame.split("*")):
        for part in re.split(r"(\{\})", run):
            denial = 1 if at % 2 else _UNKNOWN if "*" in frame else 0
            piece = claim if part == "{}" else Marked(part, [_UNKNOWN] * len(part), [denial] * len(part))
            text, names, denials = text + piece.text, names + piece.names, denials + piece.denials
    return Marked(text, names, denials)


def claims_by_language(data: Path, part: Part) -> dict[str, list[str]]:
    claims = defaultdict(list)
    for row in posts_in(data, "fact-checked-posts", part):
        claims[row["language"]].append(row["claim"])
    claims["zh"] = [row["claim"] for row in posts_in(data, "weibo-2019-2024", part)]
    claims["en"] += [row["claim"] for row in rows_of(data, "snopes-claims") if part == "train"]
    return {
        code: [x.rstrip(".。") for x in each if 15 < len(x.encode()) < 130] for code, each in claims.items()
    }


def examples(data: Path, rng: random.Random) -> Iterator[Marked]:
    claims = claims_by_language(data, "train")
    for language, lines in frames().items():
        weights = [(line.count("|") + 1) ** 0.5 for line in lines]
        for frame in rng.choices(lines, weights, k=_FRAMED.get(language, _FRAMED_IN_ANOTHER)):
            code = (
                language if claims.get(language) and rng.random() < 0.82 else rng.choice(["en", "en", "zh"])
            )
            claim = with_names(rng.choice(claims[code]), code)
            yield framed(with_a_made_up_name(claim, rng) if code == "zh" else claim, frame, rng)
    # Hoaxes speak of fakes and lies too, and deny nothing by it.
    accusing = re.compile(r"fake|hoax|false|fals[oa]|\bl(ie|ied|ying)\b|fraud|den(y|ie)|staged|myth|假|骗|伪")
    for code, each in claims.items():
        yield from (with_names(claim, code) for claim in each if accusing.search(claim.lower()))
    # They can be debunked all the same. A frame that wraps its claim is the hardest to learn.
    hoaxes = [claim for claim in claims["en"] if accusing.search(claim.lower())]
    short = [claim for claim in claims["en"] if len(claim) < 45]
    wrapping = [line for line in frames()["en"] if "{}" in line]
    for frame in rng.choices(wrapping, k=1200):
        yield framed(with_names(rng.choice(rng.choice([hoaxes, short])), "en"), frame, rng)
    posts = [(row, "") for row in posts_in(data, "fact-checked-posts", "train", 700)]
    posts += [(row, "zh") for row in posts_in(data, "weibo-2019-2024", "train", 500)]
    posts += [(row, "") for name in ORDINARY for row in posts_in(data, name, "train", 200)]
    for row, code in posts:
        if "谣" not in row["text"]:
            yield with_names(passages_of(row["text"])[0][: 70 if code else 200], "")


def encoded(example: Marked) -> tuple[torch.Tensor, torch.Tensor]:
    """The pieces' vectors, and their two labels."""
    pieces, offsets = pieces_and_spans(lowered(example.text))
    spans = [slice(*span) for span in offsets[:MAX_PIECES]]
    labels = [[0, 0], *([max(example.names[at]), max(example.denials[at])] for at in spans), [0, 0]]
    return torch.from_numpy(np.hstack(encode(pieces[:MAX_PIECES]))).half(), torch.tensor(labels).float()


class Tagger(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.narrow = torch.nn.Sequential(torch.nn.Dropout(0.15), torch.nn.Linear(768, 96), torch.nn.ReLU())
        self.context = torch.nn.GRU(96, 48, batch_first=True, bidirectional=True)
        self.tags = torch.nn.Linear(192, 2)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        narrow = self.narrow(states)
        tags: torch.Tensor = self.tags(torch.cat([narrow, self.context(narrow)[0]], dim=2))
        return tags


def fit(texts: Sequence[tuple[torch.Tensor, torch.Tensor]], epochs: int = 7) -> Tagger:
    torch.manual_seed(0)
    by_length = defaultdict(list)  # so that nothing is padded
    for each in texts:
        by_length[len(each[0])].append(each)
    batches = [alike[at : at + 24] for alike in by_length.values() for at in range(0, len(alike), 24)]
    tagger = Tagger()
    optimiser = torch.optim.AdamW(tagger.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * len(batches))
    for _ in range(epochs):
        for at in torch.randperm(len(batches)).tolist():
            states, labels = (torch.stack(column).float() for column in zip(*batches[at], strict=True))
            losses = torch.nn.functional.binary_cross_entropy_with_logits(
                tagger(states), labels.clamp(min=0), (labels != _UNKNOWN).float(), reduction="sum"
            )
            optimiser.zero_grad()
            (losses / 500).backward()
            optimiser.step()
            schedule.step()
    return tagger.eval()


class _WithSenses(torch.nn.Module):
    """Also gives each piece's sense: its last vector less most of the text's mean, whitened."""

    def __init__(self, tagger: Tagger, texts: Sequence[torch.Tensor]) -> None:
        super().__init__()
        own = torch.cat([self._own(states.float()[None])[0, 1:-1] for states in texts])
        variances, axes = torch.linalg.eigh(own.T.cov())
        self.tagger, self.mean = tagger, own.mean(dim=0)
        self.axes = axes[:, -SENSE_SIZE:] / variances[-SENSE_SIZE:] ** 0.4

    def _own(self, states: torch.Tensor) -> torch.Tensor:
        last = states[:, :, MEANING_SIZE:]
        return last - 0.7 * last.mean(dim=1, keepdim=True)

    def forward(self, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.tagger(states), (self._own(states) - self.mean) @ self.axes


def train_tagger(data: Path, out: Path) -> None:
    texts, names = list(map(encoded, examples(data, random.Random(0)))), ["states", "tags", "senses"]
    torch.onnx.export(
        _WithSenses(fit(texts), [states for states, _ in texts[-1500:]]).eval(),  # the last are real posts
        (torch.zeros(1, 9, 2 * MEANING_SIZE),),
        out / "tagger.onnx",
        input_names=names[:1],
        output_names=names[1:],
        dynamic_axes={name: {1: "length"} for name in names},
        dynamo=False,
    )

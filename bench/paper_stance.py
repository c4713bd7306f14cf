"""The stance paper's Tables 1 to 3, and what each departure from it costs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from bench.results import SEEDS
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.stance import StanceInputs
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.measuring.figures import mean_figures
from rumorwatch.replay.measuring.scoring import Result, score_events
from rumorwatch.replay.readers import read_archive
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.detector import untrained_detector
from rumorwatch.replay.training.examples import Example
from rumorwatch.replay.training.labeller import UNLABELLED, Batch, Schedule, fit_labeller, stance_batches
from rumorwatch.replay.training.networks import StanceNet, model_of
from rumorwatch.replay.training.paper.hindsight import with_hindsight
from rumorwatch.replay.training.paper.profile import STANCE_SCHEDULE, PaperProfile
from rumorwatch.replay.training.recipe import Recipe

_STORIES = ("sydneysiege", "charliehebdo", "ferguson", "ottawashooting")
_WIDE = 5

View = Callable[[Batch], Batch]


def _changed(change: Callable[[StanceInputs], dict[str, Tensor]]) -> View:
    def view(batch: Batch) -> Batch:
        inputs = with_hindsight(batch).inputs
        return batch._replace(inputs=inputs._replace(**change(inputs)))

    return view


def _wide_only_for(batch: Batch, is_wide: Tensor) -> Batch:
    inputs = with_hindsight(batch, _WIDE).inputs
    distance = torch.tensor([*range(_WIDE + 1), *range(1, _WIDE + 1)])
    shown = (distance <= 3) | is_wide[:, None]
    return batch._replace(inputs=inputs._replace(windows=inputs.windows * shown[:, :, None]))


@torch.no_grad()
def _label(net: StanceNet, batches: Sequence[Batch]) -> list[Result]:
    results = []
    for batch in batches:
        labels = iter(net(batch.inputs).argmax(dim=1).tolist())
        for event, _, vectors in batch.threads:
            stances = {post.id: STANCES[next(labels)] for post in event.posts[: len(vectors)]}
            results.append(Result(replace(event, is_rumour=None), stances=stances))
    return results


def _trial(
    profile: PaperProfile,
    train: Sequence[Example],
    test: Sequence[Example],
    view: View = with_hindsight,
    test_view: View | None = None,
    schedule: Schedule = STANCE_SCHEDULE,
    cnn: bool = True,
) -> dict[str, float]:
    shape, runs = profile.shape, []
    for seed in range(SEEDS):
        torch.manual_seed(seed)
        net = StanceNet(profile.encoder.dim, shape, cnn)
        fit_labeller(net, list(map(view, stance_batches(train, shape, seed))), schedule)
        runs.append(_label(net, list(map(test_view or view, stance_batches(test, shape, seed)))))
    return mean_figures(runs)


def _word_lstm(profile: PaperProfile, train: Sequence[Example], test: Sequence[Example]) -> dict[str, float]:
    """Table 1's baseline: an LSTM over the words of each post by itself."""

    def words_of(examples: Sequence[Example]) -> nn.utils.rnn.PackedSequence:
        texts = [post.text.split()[:40] or [""] for each in examples for post in each.event.posts]
        vectors = profile.encoder.encode([word for text in texts for word in text])[
            :, profile.shape.stance_from :
        ]
        return nn.utils.rnn.pack_sequence(torch.from_numpy(vectors).split(list(map(len, texts))), False)

    labels = [each.event.stances.get(post.id) for each in train for post in each.event.posts]
    truth = torch.tensor([STANCES.index(label) if label else UNLABELLED for label in labels])
    train_words, test_words, runs = words_of(train), words_of(test), []
    for seed in range(SEEDS):
        torch.manual_seed(seed)
        lstm, output = nn.LSTM(train_words.data.shape[1], 32), nn.Linear(32, len(STANCES))
        optimizer = torch.optim.Adam([*lstm.parameters(), *output.parameters()], 0.02, weight_decay=1e-3)
        for _ in range(80):
            optimizer.zero_grad()
            nn.functional.cross_entropy(output(lstm(train_words)[1][0][0]), truth).backward()
            optimizer.step()
        given = iter(output(lstm(test_words)[1][0][0]).argmax(dim=1).tolist())
        runs.append(
            [
                Result(each.event, stances={p.id: STANCES[next(given)] for p in each.event.posts})
                for each in test
            ]
        )
    return mean_figures(runs)


def _prepare(data: Path) -> tuple[PaperProfile, list[Example], list[Example]]:
    """PHEME stands in for the 100,000 tweets that the paper's word2vec read. The scheme set has relations."""
    rumoureval, pheme, scheme = (
        read_archive(data / f"{name}.tar.xz") for name in ("rumoureval2017", "pheme", "pheme-scheme")
    )
    threads = {event.id for event in rumoureval.events}
    relations = Archive(scheme.name, [event for event in scheme.events if event.id in threads])
    profile = PaperProfile(build_corpus([rumoureval, pheme, relations], 0, 0), Recipe("stance", "paper"))
    test = [
        Example(event, 0, profile.encoder.encode([post.text for post in event.posts]))
        for event in rumoureval.events
        if event.split == "test"
    ]
    return profile, [each for each in profile.examples if each.event.stances], test


def reproduce_stance(data: Path) -> dict[str, Any]:
    profile, train, test = _prepare(data)
    trial, deny = partial(_trial, profile, train, test), STANCES.index("deny")
    variants = {
        "LSTM": _word_lstm(profile, train, test),
        "All": trial(),
        "CNN-": trial(cnn=False),
        "Relation vector-": trial(_changed(lambda inputs: {"related": torch.zeros_like(inputs.related)})),
        "Temporal attention-": trial(_changed(lambda inputs: {"windows": inputs.windows[:, :1]})),
        "Class weights-": trial(schedule=STANCE_SCHEDULE._replace(balance=0.0)),
        "Five posts either side for all": trial(partial(with_hindsight, reach=_WIDE)),
        "Five for denials, in training only": trial(
            lambda batch: _wide_only_for(batch, batch.truth == deny),
            lambda batch: _wide_only_for(batch, torch.zeros(len(batch.truth), dtype=torch.bool)),
        ),
    }
    shipped = [profile.train_labeller(None, seed) for seed in range(SEEDS)]
    published = list(map(with_hindsight, stance_batches(test, profile.shape, 0)))
    variants["--profile paper, with hindsight"] = mean_figures(
        [_label(net, published) for net in shipped if net]
    )
    aim, events = untrained_detector(profile.encoder.dim, profile.shape), [each.event for each in test]
    models = [model_of(profile.card, profile.encoder, aim, net) for net in shipped]
    variants["--profile paper, live"] = mean_figures([score_events(events, Catalogue([m])) for m in models])
    for story in _STORIES:
        others = [each for each in train if each.event.story in set(_STORIES) - {story}]
        variants[story] = _trial(profile, others, [each for each in train if each.event.story == story])
    return {"variants": variants}

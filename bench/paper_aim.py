"""AIM's Table 3, the sweep of d_h, early detection and the learnt dynamic attention, on one data set."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bench.results import SEEDS
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.replay.measuring.figures import mean_figures
from rumorwatch.replay.measuring.scoring import score_events
from rumorwatch.replay.readers import read_archive
from rumorwatch.replay.splits import split_events
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.networks import model_of
from rumorwatch.replay.training.paper.detector import train_published_aim
from rumorwatch.replay.training.paper.profile import PaperProfile
from rumorwatch.replay.training.prefixes import cut_threads
from rumorwatch.replay.training.recipe import Recipe

HOURS = (0, 1, 2, 4, 8, 12, 24, 36, 48, 72, 96)
HIDDEN_SIZES = (10, 20, 30, 40, 50)
_DEADLINES_S = {f"{hour}h": 3600.0 * hour for hour in HOURS} | {"end": math.inf}


def reproduce_aim(path: Path) -> dict[str, Any]:
    """The seeds share one Doc2Vec model, which never saw the test events. Scoring is by the engine."""
    archive = read_archive(path)
    [(train, test)] = split_events(archive.events, "random")
    profile = PaperProfile(build_corpus([replace(archive, events=train)], 0, 0), Recipe("aim", "paper"))
    published = {"threads": profile.threads, "shape": profile.shape}
    variants: dict[str, dict[str, Any]] = {
        "AIM": published,
        "AIM (-F0)": published | {"root_embedding": False},
        "AIM (-At)": published | {"dynamic": False},
        "AIM, posts not sampled": published | {"threads": cut_threads(profile.examples, repeats=True)},
    }
    for size in HIDDEN_SIZES:
        if size != profile.shape.aim_hidden:
            variants[f"d_h={size}"] = published | {
                "shape": msgspec.structs.replace(profile.shape, aim_hidden=size)
            }

    found: dict[str, Any] = {"variants": {}}
    for name, settings in variants.items():
        aims = [train_published_aim(seed=seed, **settings) for seed in range(SEEDS)]
        card = msgspec.structs.replace(profile.card, architecture=settings["shape"])
        runs = [
            score_events(test, Catalogue([model_of(card, profile.encoder, aim, None)]), _DEADLINES_S)
            for aim in aims
        ]
        found["variants"][name] = mean_figures(runs)
        if name == "AIM":
            found["dynamic_attention"] = np.mean(
                [aim.dynamic_attention.tolist() for aim in aims], axis=0
            ).tolist()
    return found

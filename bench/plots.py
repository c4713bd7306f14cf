"""Draws the plots of docs/results.md from what `bench.results` and `bench.papers` kept.

python -m bench.plots OUT docs/plots
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from bench.paper_aim import HIDDEN_SIZES, HOURS
from bench.results import reports_of
from rumorwatch.replay.measuring.scoring import DEADLINES_S

_UNSEEN = {
    "ced-claim": "CED, unseen claims",
    "ced-chronological": "CED, later events",
    "pheme-story": "PHEME, unseen stories",
}


def draw_deadlines(out: Path, axes: list[plt.Axes]) -> None:
    places = np.arange(len(DEADLINES_S))
    for plot, (name, title) in zip(axes, _UNSEEN.items(), strict=True):
        [report] = reports_of(name, out)
        keys = [f"macro_f1_{deadline}" for deadline in DEADLINES_S]
        plot.plot(places, [report[key] for key in keys], "o-", label="rumorwatch")
        plot.fill_between(places, *np.transpose([report["intervals"][key] for key in keys]), alpha=0.15)
        for baseline, figures in report["baselines"].items():
            points = [(place, figures[key]) for place, key in enumerate(keys) if key in figures]
            plot.plot(*np.transpose(points), "s--", label=f"TF-IDF {baseline}")
        plot.set(title=title, xlabel="deadline", xticks=places, xticklabels=list(DEADLINES_S))
    axes[0].set_ylabel("macro-F1")


def draw_calibration(out: Path, axes: list[plt.Axes]) -> None:
    for plot, (name, title) in zip(axes, _UNSEEN.items(), strict=True):
        [report] = reports_of(name, out)
        plot.plot([0, 1], [0, 1], ":", color="grey")
        for deadline in ("root", "15m", "end"):
            confidence, rumours, share = np.transpose(
                [
                    (each["confidence"], each["rumours"], each["share"])
                    for each in report["calibration"][deadline]
                ]
            )
            plot.plot(confidence, rumours, linewidth=0.8, label=deadline)
            plot.scatter(confidence, rumours, 400 * share, alpha=0.6)
        plot.set(title=title, xlabel="confidence")
    axes[0].set_ylabel("share that are rumours")


def draw_aim(out: Path, axes: list[plt.Axes]) -> None:
    sweep, early, attention = axes
    for name in ("Weibo", "Twitter"):
        found = json.loads((out / f"paper-{name.lower()}.json").read_text())
        variants = found["variants"]
        by_size = [variants.get(f"d_h={size}", variants["AIM"])["accuracy_end"] for size in HIDDEN_SIZES]
        sweep.plot(HIDDEN_SIZES, by_size, "o-", label=name)
        early.plot(HOURS, [variants["AIM"][f"accuracy_{hour}h"] for hour in HOURS], "o-")
        learnt = np.array(found["dynamic_attention"][: HOURS[-1] + 1])
        attention.plot((learnt - learnt.min()) / np.ptp(learnt))
    sweep.set(title="Hidden size", xlabel="d_h", ylabel="accuracy", xticks=HIDDEN_SIZES)
    early.set(title="Early detection", xlabel="deadline in hours", ylabel="accuracy")
    attention.set(title="Dynamic attention, scaled", xlabel="hours since the root")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, draw in (("deadlines", draw_deadlines), ("calibration", draw_calibration), ("aim", draw_aim)):
        figure, axes = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
        draw(args.out, list(axes))
        axes[0].legend()
        figure.savefig(args.folder / f"{name}.png", dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()

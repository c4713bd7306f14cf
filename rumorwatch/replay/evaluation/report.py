"""The figures of a trial, as the object that `evaluate --json` prints."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.evaluation.baseline import score_baselines
from rumorwatch.replay.evaluation.bootstrap import Bootstrap, Runs, intervals, measured
from rumorwatch.replay.evaluation.trials import Trial
from rumorwatch.replay.measuring.figures import (
    calibration_bins,
    counts,
    mean_figures,
    plain_figures,
    stance_confusions,
)
from rumorwatch.replay.measuring.scoring import Result

_BREAKDOWNS: dict[str, Callable[[Result], str | None]] = {
    "stories": lambda result: result.event.story,
    "sources": lambda result: result.event.source,
    "languages": lambda result: result.language,
}


def build_report(trial: Trial, base_rate: float) -> dict[str, Any]:
    first = trial.runs[0]
    bootstrap = Bootstrap(first)
    samples = bootstrap.sample(trial.runs, base_rate)
    report: dict[str, Any] = {
        "models": sorted({result.model for run in trial.runs for result in run if result.model}),
        "split": trial.description,
        "events": len(first),
        "events_unscored": sum(result.model is None for result in first),
        "events_seen_in_training": trial.seen_in_training,
        "base_rate": base_rate,
        **counts(first),
        **measured(samples),
        "intervals": intervals(samples),
        "baselines": {},
    }
    for name, results in score_baselines(trial.parts).items():
        if theirs := bootstrap.sample([results], None):
            leads = {key: samples[key] - of for key, of in theirs.items() if key in samples}
            report["baselines"][name] = measured(theirs) | {"lead_intervals": intervals(leads)}
    if "calibration_error_end" in report:
        report["calibration"] = _calibration(trial.runs)
    if "stance_posts" in report:
        confusion = np.mean([stance_confusions(run).sum(axis=0) for run in trial.runs], axis=0).round(1)
        report["stance_confusion"] = {
            truth: dict(zip((*STANCES, "none"), row, strict=True))
            for truth, row in zip(STANCES, confusion.tolist(), strict=True)
        }
    if len(trial.runs) > 1:
        report["seeds"] = [plain_figures(run, base_rate) for run in trial.runs]
    for title, name_of in _BREAKDOWNS.items():
        if len(names := set(filter(None, map(name_of, first)))) > 1:
            report[title] = _breakdown(trial.runs, name_of, sorted(names), base_rate)
    return report


def _breakdown(
    runs: Runs, name_of: Callable[[Result], str | None], names: list[str], base_rate: float
) -> dict[str, dict[str, float]]:
    parts = {name: [list[Result]() for _ in runs] for name in names}
    for number, run in enumerate(runs):
        for result in run:
            if (name := name_of(result)) in parts:
                parts[name or ""][number].append(result)
    return {name: mean_figures(own, base_rate) for name, own in parts.items()}


def _calibration(runs: Runs) -> dict[str, list[dict[str, float]]]:
    results = [result for run in runs for result in run if result.event.is_rumour is not None]
    truth, curves = np.array([result.event.is_rumour for result in results]), {}
    for deadline in results[0].log_odds:
        log_odds = np.array([result.log_odds[deadline] for result in results])
        bins = np.concatenate(calibration_bins(truth, log_odds, np.ones((1, len(truth))))).T.tolist()
        curves[deadline] = [
            {
                "share": round(share, 4),
                "confidence": round(confidence / share, 4),
                "rumours": round(rumours / share, 4),
            }
            for share, rumours, confidence in bins
            if share
        ]
    return curves

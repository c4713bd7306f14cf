"""The figures of a trial, as the object that `evaluate --json` prints."""

from typing import Any

import numpy as np

from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.evaluation.baseline import score_baselines
from rumorwatch.replay.evaluation.bootstrap import Bootstrap, Runs, intervals, measured
from rumorwatch.replay.evaluation.figures import (
    calibration_bins,
    counts,
    mean_figures,
    plain_figures,
    stance_confusions,
)
from rumorwatch.replay.evaluation.trials import Trial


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
    if len(stories := {result.event.story for result in first if result.event.story}) > 1:
        report["stories"] = {
            story: mean_figures([[r for r in run if r.event.story == story] for run in trial.runs], base_rate)
            for story in sorted(stories)
        }
    return report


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

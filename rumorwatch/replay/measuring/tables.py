"""Figures as a person reads them in a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.measuring.scoring import DEADLINES_S
from rumorwatch.settings.models import DEFAULT_BASE_RATE
from rumorwatch.worker.commands.display import inert

_MEASURES = {"precision": "precision", "recall": "recall", "f1": "F1"}
_ROWS = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "auc": "AUC",
    "calibration_error": "calibration error",
} | {
    f"{key}_{label}": f"{label.replace('_', '-')} {title}"
    for label in ("rumour", "non_rumour")
    for key, title in _MEASURES.items()
}
_ALERT_LINES = {
    "recall": ("rumours that raised an alert", "{:.1%}"),
    "false_alarm_rate": ("non-rumours that raised one", "{:.1%}"),
    "ordinary_alarm_rate": ("ordinary posts that raised one", "{:.2%}"),
    "small_talk_alarm_rate": ("lone posts of small talk that raised one", "{:.1%}"),
    "median_minutes_to_alert": ("median minutes from a rumour's root to its alert", "{:.1f}"),
    "spread_still_to_come": ("share of its posts still to come by then", "{:.1%}"),
    "precision_at_base_rate": ("alerts that are right if {:g}% of events are rumours", "{:.1%}"),
}
_HEADLINES = {
    "accuracy_15m": "accuracy at 15m",
    "accuracy_2h": "accuracy at 2h",
    "accuracy_end": "accuracy at the end",
    "macro_f1_2h": "macro-F1 at 2h",
    "stance_accuracy": "stance accuracy",
    "stance_macro_f1": "stance macro-F1",
}


def describe_figures(report: Mapping[str, Any]) -> str:
    """Takes the figures of a model card, or the whole of `evaluate`'s report."""
    sections = (
        _detection(report),
        _alerts(report),
        _breakdowns(report),
        _stance(report),
        _comparison(report),
    )
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _row(title: str, cells: Sequence[object], width: int = 7) -> str:
    texts = (
        "-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells
    )
    return f"  {title:<21}" + "".join(f"{text:>{width}}" for text in texts)


def _with_interval(report: Mapping[str, Any], key: str, form: str = "{:.3f}") -> str:
    interval = report.get("intervals", {}).get(key)
    return form.format(report[key]) + (f" ({' to '.join(map(form.format, interval))})" if interval else "")


def _detection(report: Mapping[str, Any]) -> Iterator[str]:
    if "accuracy_end" in report:
        yield _row("", list(DEADLINES_S))
        for key, title in _ROWS.items():
            yield _row(title, [report.get(f"{key}_{deadline}") for deadline in DEADLINES_S])


def _alerts(report: Mapping[str, Any]) -> Iterator[str]:
    for key, (title, form) in _ALERT_LINES.items():
        if key in report:
            title = title.format(100 * report.get("base_rate", DEFAULT_BASE_RATE))
            yield f"  {title}: {_with_interval(report, key, form)}"


def _breakdowns(report: Mapping[str, Any]) -> Iterator[str]:
    for title in ("sources", "languages"):
        if title in report and ("recall" in report or "false_alarm_rate" in report):
            yield _row(f"alerts, by {title[:-1]}", ["rumours", "alerted", "others", "alerted"], 9)
            for name, own in report[title].items():
                cells = [
                    cell
                    for count, rate in (("rumours", "recall"), ("non_rumours", "false_alarm_rate"))
                    for cell in (round(own.get(count, 0)), f"{own[rate]:.1%}" if rate in own else None)
                ]
                yield _row(inert(name, 20), cells, 9)


def _stance(report: Mapping[str, Any]) -> Iterator[str]:
    if "stance_posts" in report:
        yield (
            f"  stance of {report['stance_posts']:,.0f} posts: accuracy {report['stance_accuracy']:.3f}, "
            f"macro-F1 {report['stance_macro_f1']:.3f}"
        )
        yield _row("", STANCES, 9)
        for key, title in _MEASURES.items():
            yield _row(title, [report.get(f"stance_{key}_{stance}") for stance in STANCES], 9)
        for truth, given in report.get("stance_confusion", {}).items():
            yield _row(f"truly {truth}", [round(given[stance]) for stance in STANCES], 9)


def _comparison(report: Mapping[str, Any]) -> Iterator[str]:
    if keys := [key for key in _HEADLINES if key in report and "intervals" in report]:
        baselines = report["baselines"]
        yield f"  {'':<21}{'model (95% interval)':<25}" + "".join(
            f"{'TF-IDF ' + name:>19}" for name in baselines
        )
        for key in keys:
            others = _row("", [baseline.get(key) for baseline in baselines.values()], 19)[23:]
            yield f"  {_HEADLINES[key]:<21}{_with_interval(report, key):<25}{others}"

"""Runs the tests of the default profile that docs/results.md reports, and prints its tables.

    python -m bench.results DATA OUT [TEST...]

DATA holds the public archives. Each report of `evaluate` is kept in OUT, and one that is there is not redone.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean
from typing import Any

SEEDS = 3  # of the paper profile's benchmarks
_WORD_VECTORS = "--word-vectors=sentence-transformers/all-MiniLM-L6-v2"
# Each is trained afresh on one side of its split.
DETECTION = {
    "ced-claim": ("ced", "--split=claim"),
    "ced-chronological": ("ced", "--split=chronological"),
    "weibo-random": ("weibo", "--split=random"),
    "twitter-random": ("twitter", "--split=random"),
    "pheme-story": ("pheme", "--split=story", _WORD_VECTORS),
}
STANCE = ("rumoureval2017", "rumoureval2019")  # scored by the bundled English model
_HEADLINES = (
    ("ced-claim", "accuracy_15m"),
    ("ced-claim", "accuracy_2h"),
    ("ced-chronological", "accuracy_2h"),
    ("weibo-random", "accuracy_2h"),
    ("weibo-random", "accuracy_end"),
    ("twitter-random", "accuracy_end"),
    ("pheme-story", "macro_f1_2h"),
    *((name, "stance_macro_f1") for name in STANCE),
)
_ALERT_FIGURES = (
    "recall",
    "false_alarm_rate",
    "median_minutes_to_alert",
    "spread_still_to_come",
    "precision_at_base_rate",
    "calibration_error_root",
    "calibration_error_15m",
    "calibration_error_end",
)

Report = dict[str, Any]


def evaluate(report: Path, archive: Path, *options: str) -> None:
    if not report.exists():
        command = [sys.executable, "-m", "rumorwatch", "evaluate", str(archive), "--json", *options]
        report.write_bytes(subprocess.check_output(command))


def run(name: str, data: Path, out: Path) -> None:
    if name in DETECTION:
        archive, *options = DETECTION[name]
        evaluate(out / f"{name}.json", data / f"{archive}.tar.xz", *options)
    else:
        evaluate(out / f"{name}.json", data / f"{name}.tar.xz", "--model=en")


def reports_of(name: str, out: Path) -> list[Report]:
    return [json.loads(path.read_bytes()) for path in sorted(out.glob(f"{name}.*json"))]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")


def print_tables(out: Path) -> None:
    def span(intervals: list[list[float]], form: str = "{:.3f}") -> str:
        return " to ".join(form.format(mean(bound)) for bound in zip(*intervals, strict=True))

    print_row("test", "events", "figure", "model", "interval", "baseline", "lead")
    for name, figure in _HEADLINES:
        if reports := reports_of(name, out):
            best = max(reports[0]["baselines"], key=lambda each: reports[0]["baselines"][each][figure])
            print_row(
                name,
                reports[0]["events"],
                figure,
                mean(report[figure] for report in reports),
                span([report["intervals"][figure] for report in reports]),
                f"{reports[0]['baselines'][best][figure]:.3f} {best}",
                span([report["baselines"][best]["lead_intervals"][figure] for report in reports], "{:+.3f}"),
            )
    print_row("test", *_ALERT_FIGURES, "false-alarm interval")
    for name in DETECTION:
        for report in reports_of(name, out):
            print_row(name, *map(report.get, _ALERT_FIGURES), span([report["intervals"]["false_alarm_rate"]]))
    figures = ("rumours", "non_rumours", "macro_f1_2h", "auc_2h", "recall", "false_alarm_rate")
    print_row("story", *figures)
    for report in reports_of("pheme-story", out):
        for story, own in report["stories"].items():
            print_row(story, *map(own.get, figures))
    figures = ("stance_accuracy", *(f"stance_f1_{each}" for each in ("support", "deny", "query", "comment")))
    print_row("test", *figures)
    for name in STANCE:
        if reports := reports_of(name, out):
            print_row(name, *(mean(report[figure] for report in reports) for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("tests", nargs="*", metavar="TEST", help=", ".join([*DETECTION, *STANCE]))
    args = parser.parse_args()
    if unknown := set(args.tests) - {*DETECTION, *STANCE}:
        parser.error(f"there is no test {unknown.pop()}")
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.tests or [*DETECTION, *STANCE]:
        run(name, args.data, args.out)
    print_tables(args.out)


if __name__ == "__main__":
    main()

"""Reproduces the tables and figures of both papers with the paper profile, for docs/results.md.

    python -m bench.papers DATA OUT [weibo|twitter|stance ...]

DATA holds the public archives. Figures are kept in OUT, and those that are there are not redone.
"""

import argparse
import json
import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")

from bench.paper_aim import reproduce_aim
from bench.paper_stance import reproduce_stance
from bench.results import print_row

_STUDIES = ("weibo", "twitter", "stance")
_AIM_FIGURES = [
    "accuracy_end",
    *(
        f"{measure}_{label}_end"
        for label in ("rumour", "non_rumour")
        for measure in ("precision", "recall", "f1")
    ),
    "accuracy_2h",
]
_STANCE_FIGURES = ["stance_accuracy", "stance_macro_f1", "stance_f1_deny"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(_STUDIES))
    args = parser.parse_args()
    if unknown := set(args.studies) - set(_STUDIES):
        parser.error(f"there is no study {unknown.pop()}")
    args.out.mkdir(parents=True, exist_ok=True)
    for study in args.studies or _STUDIES:
        kept = args.out / f"paper-{study}.json"
        if not kept.exists():
            found = (
                reproduce_stance(args.data)
                if study == "stance"
                else reproduce_aim(args.data / f"{study}.tar.xz")
            )
            kept.write_text(json.dumps(found))
        names = _STANCE_FIGURES if study == "stance" else _AIM_FIGURES
        print_row(study, *names)
        for variant, figures in json.loads(kept.read_text())["variants"].items():
            print_row(variant, *map(figures.get, names))


if __name__ == "__main__":
    main()

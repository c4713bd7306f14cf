"""python -m scripts.corpus DATA OUT: writes an archive for each source, in six folders of OUT.

roots     lone posts, which the reader and the screens learn from
practice  more claims, which only a reader's teacher labels
review    made-up posts for the reader's second pass
threads   threads with rumour labels or stances
teacher   more stance labels, which only the stance teacher learns from
left-out  sources that no model learns from
"""

import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rumorwatch.replay.readers import read_archive
from scripts.corpus.made_up import (
    harmless_posts,
    review_posts,
    stance_threads,
    with_bystanders,
    written_posts,
)
from scripts.corpus.roots import Record, lone_posts, root, spare_claims, without_retellings
from scripts.corpus.threads import as_records, ced, pheme, twitter15_16


def main(data: Path, out: Path) -> None:
    def write(folder: str, source: str, records: Iterable[Record]) -> None:
        (out / folder).mkdir(parents=True, exist_ok=True)
        lines = (
            json.dumps({key: each for key, each in record.items() if each is not None}) for record in records
        )
        (out / folder / f"{source}.jsonl").write_text("\n".join(lines) + "\n")

    recent = data / "recent"
    sources, left_out = lone_posts(recent), twitter15_16(recent)
    posts = [record for records in sources.values() for record in records]
    unseen = [each["text"] for each in posts if each["label"] == "rumour" and each["split"] != "train"]
    unseen += [event.posts[0].text for event in left_out["twitter15-16-false"]]
    spare = without_retellings({"spare": spare_claims(recent, sources)}, unseen)["spare"]
    write("practice", "spare-claims", (record | {"label": None} for record in spare))
    sources |= without_retellings(written_posts() | {"snopes-claims": sources["snopes-claims"]}, unseen)
    for source, records in sources.items():
        is_learnt = any(record["split"] == "train" for record in records)
        write("roots" if is_learnt else "left-out", source, records)
    write("roots", "made-up-harmless", harmless_posts())
    review = list(review_posts())
    write("review", "made-up-talk", (record for record in review if not record["label"]))
    write("review", "made-up-statements", (record for record in review if record["label"]))
    ordinary = [record for record in posts if record["label"] is None]
    write("threads", "made-up-replies", with_bystanders(stance_threads(ordinary), posts))

    for source, events in left_out.items():
        write("left-out", source, as_records(events))
    tested = {event.id for events in left_out.values() for event in events}
    for year in (2017, 2019):
        events = read_archive(data / f"rumoureval{year}.tar.xz").events
        tested |= {event.id for event in events if event.split == "test"}
        write("threads", f"rumoureval{year}", as_records(events))
    events = list(pheme(data, tested))
    write("threads", "pheme", as_records(events))
    reports = (event.posts[0] for event in events if event.is_rumour is False)
    write("roots", "pheme-reports", (root(f"report-{p.id}", p.text, "non-rumour", "train") for p in reports))
    write("threads", "ced", as_records(ced(data)))
    covid = read_archive(recent / "covid-threads.jsonl.xz").events
    write("threads", "covid-threads", as_records(replace(event, stances={}) for event in covid))
    write("teacher", "covid-stances", as_records(covid))
    write("teacher", "stance-pairs", as_records(read_archive(recent / "stance-pairs.jsonl.xz").events))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

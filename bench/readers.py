"""CPU time per record of each reader, on a small export and on one ten times its size.

python -m bench.readers [--records N]
"""

import csv
import json
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rumorwatch.core.records.posts import rfc3339
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.formats import Dialect

Record = dict[str, Any]
START, FIRST_ID, THREAD_POSTS = 1_772_359_200, 2 * 10**18, 10
TEXT = "The ferry to Velden has reportedly sunk with 200 on board, witnesses on the shore say"


def own(n: int, root: int) -> Record:
    parent = {"parent_id": str(root)} if n > root else {}
    return {"id": str(n), "event_id": str(root), "created_at": rfc3339(START + n), "text": TEXT} | parent


def jetstream(n: int, root: int) -> Record:
    strong = {"cid": "b" * 59, "uri": f"at://did:plc:{root:024}/app.bsky.feed.post/{root:013}"}
    record: Record = {
        "$type": "app.bsky.feed.post",
        "createdAt": rfc3339(START + n),
        "langs": ["en"],
        "text": TEXT,
    }
    if n > root:
        record["reply"] = {"parent": strong, "root": strong}
    else:
        card = {"uri": "https://example.org/a", "title": "Ferry sinks", "description": TEXT[::-1]}
        record["embed"] = {"$type": "app.bsky.embed.external", "external": card}
    commit = {"rev": "r" * 13, "operation": "create", "collection": record["$type"], "rkey": f"{n:013}"}
    commit |= {"record": record, "cid": "b" * 59}
    return {"did": f"did:plc:{n:024}", "time_us": (START + n) * 10**6, "kind": "commit", "commit": commit}


def jetstream_v2(n: int, root: int) -> Record:
    event, kind = jetstream(n, root), "network.bsky.jetstream.subscribeEvents#commit"
    payload = {"$type": kind, "seq": n, "did": event["did"], "time": rfc3339(START + n)}
    return {"$type": "message", "payload": payload | event["commit"]}


def x_v1(n: int, root: int) -> Record:
    at = time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(START + n))
    parent = str(FIRST_ID + root) if n > root else None
    return {"id_str": str(FIRST_ID + n), "created_at": at, "text": TEXT, "in_reply_to_status_id_str": parent}


def x_v2(n: int, root: int) -> Record:
    thread = str(FIRST_ID + root)
    tweet = {
        "id": str(FIRST_ID + n),
        "conversation_id": thread,
        "created_at": rfc3339(START + n),
        "text": TEXT,
    }
    return {"data": tweet | {"referenced_tweets": [{"type": "replied_to", "id": thread}] * (n > root)}}


def mastodon(n: int, root: int) -> Record:
    status = {"id": str(n + 1), "created_at": rfc3339(START + n), "content": f"<p>{TEXT}</p>"}
    return status | {"account": {"id": "1"}, "in_reply_to_id": str(root + 1) if n > root else None}


def reddit(n: int, root: int) -> Record:
    own = {"body": TEXT, "link_id": f"t3_{root}", "parent_id": f"t3_{root}"} if n > root else {"title": TEXT}
    return {"id": str(n), "created_utc": START + n} | own


def telegram(n: int, root: int) -> Record:
    parent = {"reply_to_message_id": root + 1} if n > root else {}
    return {"id": n + 1, "type": "message", "date_unixtime": str(START + n), "text": TEXT} | parent


def twarc_row(n: int, root: int) -> Record:
    tweet: Record = x_v2(n, root)["data"]
    parent = tweet["conversation_id"] if tweet.pop("referenced_tweets") else ""
    return tweet | {"referenced_tweets.replied_to.id": parent, "referenced_tweets.retweeted.id": ""}


def dashboard_row(n: int, root: int) -> Record:
    at = time.strftime("%d-%b-%Y %I:%M%p", time.gmtime(START + n))
    return {"Date": at, "URL": f"https://x.com/a/status/{FIRST_ID + n}", "Hit Sentence": f"{n} {TEXT}"}


def write_lines(path: Path, records: Iterator[Record]) -> None:
    path.write_text("\n".join(json.dumps(record, separators=(",", ":")) for record in records))


def write_chat(path: Path, records: Iterator[Record]) -> None:
    path.write_text(json.dumps({"id": 1, "type": "public_channel", "messages": list(records)}, indent=1))


def write_table(path: Path, records: Iterator[Record]) -> None:
    rows = list(records)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[1]))
        writer.writeheader()
        writer.writerows(rows)


EXPORTS: dict[str, tuple[Callable[[int, int], Record], Callable[[Path, Iterator[Record]], None]]] = {
    "rumorwatch": (own, write_lines),
    "Jetstream v1": (jetstream, write_lines),
    "Jetstream v2": (jetstream_v2, write_lines),
    "X v1.1": (x_v1, write_lines),
    "X v2": (x_v2, write_lines),
    "Mastodon": (mastodon, write_lines),
    "Reddit": (reddit, write_lines),
    "Telegram": (telegram, write_chat),
    "Table, own columns": (own, write_table),
    "Table, twarc": (twarc_row, write_table),
    "Table, dashboard": (dashboard_row, write_table),
}


def archive_us(path: Path, records: int) -> float:
    started = time.process_time()
    if sum(len(event.posts) for event in read_archive(path).events) != records:
        raise SystemExit("posts were lost")
    return (time.process_time() - started) / records * 1e6


def topic_us(path: Path) -> float:
    values, read = path.read_bytes().split(b"\n"), Dialect().read
    started = time.process_time()
    for value in values:
        read(value)
    return (time.process_time() - started) / len(values) * 1e6


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=2000)
    small = parser.parse_args().records
    print(f"| Microseconds a record | On the topic | Archive of {small:,} | Archive of {10 * small:,} |")
    print("|---|---|---|---|")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "export"
        for name, (make, write) in EXPORTS.items():
            times = []
            for size in (small, 10 * small):
                write(path, (make(n, n - n % THREAD_POSTS) for n in range(size)))
                times.append(f"{archive_us(path, size):.0f}")
            live = f"{topic_us(path):.1f}" if write is write_lines else ""
            print(f"| {name} | {live} | {' | '.join(times)} |")


if __name__ == "__main__":
    main()

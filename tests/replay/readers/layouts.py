"""Made-up posts in the layouts of the public data sets. A layout maps paths to contents."""

import io
import json
import tarfile
import zipfile

NOON = 1_420_113_600  # 2015-01-01 12:00 UTC, 20:00 in Beijing


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def tar_bytes(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            info, data = tarfile.TarInfo(name), as_bytes(content)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zip_bytes(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def own_post(post_id, parent=None, second=0, event="e", **more):
    post = {"id": post_id, "event_id": event, "parent_id": parent, "created_at": NOON + second}
    return post | {"text": "The ferry is cancelled"} | more


def tweet(tweet_id, minute=0, parent=None, author=7, **more):
    user = {"id": author, "followers_count": 10, "friends_count": 20, "statuses_count": 30, "verified": True}
    return {
        "id": tweet_id,
        "id_str": str(tweet_id),
        "created_at": f"Thu Jan 01 12:{minute:02}:00 +0000 2015",
        "text": "Otters &amp; seals in the library",
        "in_reply_to_status_id": parent,
        "user": user,
        "entities": {"user_mentions": []},
        "retweet_count": "100+",
    } | more


def thread(folder, root, replies=(), names=("source-tweets", "reactions")):
    folder = f"{folder}/{root['id']}"
    files = {f"{folder}/{names[1]}/{reply['id']}.json": reply for reply in replies}
    return files | {f"{folder}/{names[0]}/{root['id']}.json": root}


def pheme():
    story = "all-rnr-annotated-threads/otters-all-rnr-threads"
    root = tweet(100, entities={"user_mentions": [{"id": 8}], "media": [{"type": "photo"}]}, favorite_count=4)
    replies = [root, tweet(101, 5, 102), tweet(102, 5, 100), tweet(103, 2, 999), tweet(104, 9)]
    return {
        **thread(f"{story}/rumours", root, replies),
        f"{story}/rumours/100/structure.json": {"100": {"102": {"101": []}, "105": []}},
        f"{story}/rumours/100/annotation.json": {"is_rumour": "rumour", "true": "1", "misinformation": 0},
        f"{story}/rumours/100/reactions/._101.json": b"\x00\x05\x16\x07",
        f"{story}/.DS_Store": b"\x00",
        f"__MACOSX/{story}/rumours/100/reactions/106.json": b"\x00",
        **thread("all-rnr-annotated-threads/ferry-all-rnr-threads/non-rumours", tweet(200, 1)),
    }


def pheme_scheme():
    replies = [tweet(101, 1, 100, author=8), tweet(102, 2, 100), tweet(103, 3, 100), tweet(104, 4, 100)]
    responses = {"101": "agreed", "102": "disagreed", "103": "appeal-for-more-information"}
    notes = [{"threadid": "100", "tweetid": i, "responsetype-vs-source": r} for i, r in responses.items()]
    root_note = {"threadid": "100", "tweetid": "100", "support": "denying"}
    return {
        **thread("scheme/threads/en/otters", tweet(100), replies),
        "scheme/threads/en/otters/100/who-follows-whom.dat": "8\t9\n8\t7\n",
        "scheme/threads/en/otters/100/retweets.json": lines(
            {"id_str": "110", "user": {"id_str": "8"}}, {"id_str": "111"}
        ),
        "scheme/annotations/en-scheme-annotations.json": "# Source Tweets\n" + lines(root_note, *notes),
    }


def _rumoureval_thread(folder, root_id):
    return thread(folder, tweet(root_id), [tweet(root_id + 1, 1, root_id)], ("source-tweet", "replies"))


def rumoureval2017():
    top = "semeval2017-task8-dataset"
    return {
        **_rumoureval_thread(f"{top}/rumoureval-data/otters", 100),
        **_rumoureval_thread(f"{top}/rumoureval-data/ferry", 200),
        **_rumoureval_thread("semeval2017-task8-test-data", 300),
        f"{top}/traindev/rumoureval-subtaskA-train.json": {"100": "support", "101": "deny", "9": "query"},
        f"{top}/traindev/rumoureval-subtaskA-dev.json": {"200": "support", "201": "query"},
        f"{top}/traindev/rumoureval-subtaskB-dev.json": {"200": "false"},
        "subtaska.json": {"300": "deny", "301": "comment"},
    }


def rumoureval2019():
    top = "rumoureval-2019-training-data"
    reddit = f"{top}/reddit-dev-data/aa"
    root = {
        "id": "aa",
        "title": "Otters?",
        "selftext": "Seen &gt; twice",
        "created_utc": NOON,
        "author": "al",
    }
    comments = [
        {"id": "ab", "parent_id": "t1_ac"},
        {"id": "ac", "parent_id": "t1_ad"},
        {"id": "ad", "parent_id": "t3_aa", "body": "No", "created_utc": NOON + 60.0, "author": "[deleted]"},
    ]
    return {
        **_rumoureval_thread(f"{top}/twitter-english/otters", 100),
        f"{reddit}/source-tweet/aa.json": {"kind": "Listing", "data": {"children": [{"data": root}]}},
        **{f"{reddit}/replies/{comment['id']}.json": {"data": comment} for comment in comments},
        f"{top}/train-key.json": {"subtaskaenglish": {"100": "support", "101": "deny"}},
        f"{top}/dev-key.json": {"subtaskaenglish": {"aa": "query", "ab": "comment"}},
    }


def repost(mid, date, parent="", text="真的吗"):
    return {"kids": [], "uid": "u1", "parent": parent, "text": text, "mid": mid, "date": date}


def ced():
    user = {"verified": False, "messages": 3, "followers": 1, "friends": 2}
    bare = {"text": "渡轮停航", "user": "empty", "time": "Thu Jan 01 20:01:00 +0800 2015", "pics": 0}
    return {
        "CED/original-microblog/0_rootA_11.json": {
            "text": "图书馆有水獭",
            "user": user,
            "time": NOON,
            "pics": 2,
        },
        "CED/rumor-repost/0_rootA_11.json": [
            repost("c", "01月01日 08:00"),
            repost("b", "2015-01-01 20:05:00", parent="a", text=""),
            repost("a", "2015-01-01 20:05:00"),
            repost("a", "2015-01-01 20:05:00"),
            repost("d", "03月05日 05:11"),
        ],
        "CED/original-microblog/1_rootB_12.json": bare,
        "CED/non-rumor-repost/1_rootB_12.json": [],
    }


def weibo():
    def status(number, parent, **more):
        ids = {"id": str(number), "mid": f"m{number}", "parent": parent, "uid": 5}
        return ids | {"t": NOON + number, "text": "水獭", "followers_count": 4, "friends_count": -1} | more

    return {
        "rumdect/Weibo.txt": "eid:1\tlabel:1\t1 2 3 4\neid:5\tlabel:0\t5 2\neid:9\tlabel:0\t9\n",
        "rumdect/Weibo/1.json": [
            status(1, None, picture="x"),
            status(3, "m2"),
            status(2, "m1"),
            status(4, "m8"),
        ],
        "rumdect/Weibo/5.json": [status(5, None, picture=None), status(2, "m5")],
        "rumdect/Twitter.txt": "eid:Otters\tlabel:1\t1 2\n",  # as published: ids, and no tweets
    }


def twitter():
    return {
        "twitter/Twitter.txt": "eid:E1\tlabel:1\t11 10 9 404\neid:E2\tlabel:0\t11\neid:E3\tlabel:0\t405\n",
        "twitter/tweets.jsonl": lines(tweet(11, 5, parent=10), tweet(10), tweet(9), tweet(12)),
    }


def own():
    return {
        "posts/a.jsonl": lines(own_post("r", label="rumour"), own_post("x", "r", 5)),
        "posts/tweets.jsonl": lines(own_post("y", "r", 5, text=""), own_post("x", "r", 9)),
    }


ALL = (pheme, pheme_scheme, rumoureval2017, rumoureval2019, ced, weibo, twitter, own)

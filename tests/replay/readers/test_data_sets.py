import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import Post, decode_post, encode_post, rfc3339
from rumorwatch.replay.archive import Crawled
from tests.replay.readers import layouts
from tests.replay.readers.layouts import NOON, repost, tweet

OTTERS = "all-rnr-annotated-threads/otters-all-rnr-threads"


def tree(event):
    return [(post.id, post.parent_id) for post in event.posts]


def test_a_worker_decodes_every_post_to_the_same_post(read):
    for layout in layouts.ALL:
        name = layout.__name__
        posts = read({f"{name}/{path}": content for path, content in layout().items()}, name).stream()
        assert posts
        assert [decode_post(encode_post(post)) for post in posts] == posts


def test_pheme(read):
    archive = read(layouts.pheme())
    rumour, other = archive.events
    assert [(e.id, e.is_rumour, e.story) for e in archive.events] == [
        ("100", True, "otters"),
        ("200", False, "ferry"),
    ]
    assert "unverified" in archive.rumour_means
    assert rumour.posts[0] == Post(
        "100", "100", NOON, "Otters & seals in the library", None, "7", 10, 20, 30, True, True, ("8",)
    )
    assert tree(rumour) == [("100", None), ("103", "999"), ("102", "100"), ("101", "102"), ("104", "100")]
    assert tree(other) == [("200", None)]
    assert rumour.crawled["100"] == Crawled(retweets=0, likes=4)  # "100+" is no count
    assert archive.left_out == {"duplicate": 1, "id in structure.json with no file": 1}


@pytest.mark.parametrize("below", [OTTERS, f"{OTTERS}/rumours", f"{OTTERS}/rumours/100"])
def test_part_of_pheme_keeps_its_story_and_label(read, below):
    (event,) = read(layouts.pheme(), below).events
    assert (event.id, event.is_rumour, event.story) == ("100", True, "otters")


@pytest.mark.parametrize(
    "content",
    [b'{"id": 1', b"\xff", b"[" * 100_000, tweet(107, created_at="noon"), tweet(107, text="x" * 600_000)],
    ids=["cut", "binary", "nested", "time", "long"],
)
def test_a_bad_file_costs_only_itself(read, content):
    archive = read(layouts.pheme() | {f"{OTTERS}/rumours/100/reactions/107.json": content})
    assert len(archive.events[0].posts) == 5
    assert archive.left_out["malformed record"] == 1
    assert archive.problems[0].startswith(f"{OTTERS}/rumours/100/reactions/107.json: ")


def test_replies_whose_root_is_missing_are_counted(read):
    archive = read(layouts.pheme() | {f"{OTTERS}/rumours/300/reactions/301.json": tweet(301, 1, 300)})
    assert archive.left_out["reply in a thread with no root"] == 1


def test_cycles_and_self_replies_end(read):
    replies = [tweet(2, 1, 3), tweet(3, 1, 2), tweet(4, 2, 4)]
    (event,) = read(layouts.thread("story/rumours", tweet(1, parent=99), replies)).events
    assert dict(tree(event)) == {"1": None, "2": "3", "3": "2", "4": "1"}


def test_pheme_scheme(read):
    archive = read(layouts.pheme_scheme())
    (event,) = archive.events
    assert (event.is_rumour, event.story) == (None, "otters")
    assert [post.follows for post in event.posts[:2]] == [(), ("7", "9")]
    # The root denies the claim, so to agree with it is to deny.
    assert event.stances == {"100": "deny", "101": "deny", "102": "support", "103": "query"}
    assert (archive.left_out, event.retweeters) == ({"plain retweet": 2}, {"8"})


def test_rumoureval_2017(read):
    archive = read(layouts.rumoureval2017())
    assert archive.name == "RumourEval 2017"
    assert [(e.split, e.story, e.is_rumour, e.stances) for e in archive.events] == [
        ("train", "otters", None, {"100": "support", "101": "deny"}),
        ("validation", "ferry", None, {"200": "support", "201": "query"}),
        ("test", None, None, {"300": "deny", "301": "comment"}),
    ]
    assert archive.left_out == {"stance label with no post": 1}


def test_rumoureval_2019(read):
    archive = read(layouts.rumoureval2019())
    tweets, reddit = archive.events
    assert (archive.name, tweets.split, reddit.split) == ("RumourEval 2019", "train", "test")
    assert reddit.stances == {"aa": "query", "ab": "comment"}
    assert reddit.posts == [
        Post("aa", "aa", NOON, "Otters?\nSeen > twice", None, "al", has_media=False),
        Post("ad", "aa", NOON + 60, "No", "aa"),
        Post("ac", "aa", NOON + 60, "", "ad"),
        Post("ab", "aa", NOON + 60, "", "ac"),
    ]


def test_the_two_rumourevals_are_not_merged(read):
    with pytest.raises(UserError, match="2017 and 2019"):
        read(layouts.rumoureval2017() | layouts.rumoureval2019())


def test_ced(read):
    archive = read(layouts.ced())
    rumour, other = archive.events
    assert [(event.id, event.is_rumour) for event in archive.events] == [("rootA", True), ("rootB", False)]
    assert rumour.posts[0] == Post("rootA", "rootA", NOON, "图书馆有水獭", None, "11", 1, 2, 3, False, True)
    assert [(post.id, post.parent_id, rfc3339(post.created_at)) for post in rumour.posts[1:]] == [
        ("a", "rootA", "2015-01-01T12:05:00Z"),
        ("b", "a", "2015-01-01T12:05:00Z"),
        ("d", "rootA", "2015-03-04T21:11:00Z"),
        ("c", "rootA", "2016-01-01T00:00:00Z"),
    ]
    assert other.posts == [Post("rootB", "rootB", NOON + 60, "渡轮停航", author_id="12", has_media=False)]
    assert archive.left_out == {"duplicate": 1}


def test_ced_odd_dates(read):
    dates = ["02月29日 08:00", "02月30日 08:00", "昨天", "1900-01-01 00:00:00"]
    reposts = [repost(str(number), date) for number, date in enumerate(dates)]
    archive = read(layouts.ced() | {"CED/rumor-repost/0_rootA_11.json": reposts})
    assert [rfc3339(post.created_at) for post in archive.events[0].posts[1:]] == ["2016-02-29T00:00:00Z"]
    assert archive.left_out == {"malformed record": 3}


def test_ced_event_ids_stay_unique(read):
    archive = read(layouts.ced() | {"CED/original-microblog/2_rootA_11.json": {"text": "又", "time": NOON}})
    assert [event.id for event in archive.events] == ["rootA", "rootB"]
    assert archive.left_out["post in a repeated thread"] == 1


def test_weibo(read):
    archive = read(layouts.weibo())
    rumour, other = archive.events
    assert (archive.name, rumour.is_rumour, other.is_rumour) == ("Weibo", True, False)
    assert rumour.posts[0] == Post("1", "1", NOON + 1, "水獭", None, "5", 4, has_media=True)
    assert tree(rumour) == [("1", None), ("2", "1"), ("3", "2"), ("4", "m8")]
    assert tree(other) == [("5", None), ("2", "5")]  # the root leads even a reply dated before it
    assert [post.has_media for post in other.posts] == [False, None]
    assert archive.left_out == {"listed event with no posts": 1}


def test_twitter(read):
    archive = read(layouts.twitter())
    assert [(event.id, event.is_rumour, tree(event)) for event in archive.events] == [
        ("E1", True, [("9", None), ("10", "9"), ("11", "9")]),
        ("E2", False, [("11", None)]),
    ]
    assert archive.left_out == {
        "listed tweet that was not collected": 2,
        "listed event with no posts": 1,
        "tweet in no listed event": 1,
    }


def test_the_twitter_sets_list_asks_for_its_tweets_which_alone_are_an_export(read):
    listing, tweets = sorted(layouts.twitter().items())
    with pytest.raises(UserError, match=r"both Twitter\.txt and its tweets"):
        read({"alone/Twitter.txt": listing[1]}, "alone")
    assert {event.is_rumour for event in read(dict([tweets]), "twitter").events} == {None}

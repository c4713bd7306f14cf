"""Made-up tables as collectors and dashboards write them."""

import csv
import io

from tests.made_up import START
from tests.platforms import iso, snowflake

TEXT, ESCAPED = "The ferry & the bridge\nare closed", "The ferry &amp; the bridge\nare closed"
A, B, C, D = (snowflake(START + 60 * n) for n in range(4))
LOST = snowflake(START - 60)
# A root, a reply, a repost, and a reply whose root was not collected.
THREAD = {
    A: [(A, None, 0, TEXT), (B, A, 60, "Source?"), (C, A, 120, "")],
    LOST: [(D, LOST, 180, "No")],
}


def saved(header, *rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header.split(","), *rows])
    return text.getvalue()


def at(n, spelling="2026-03-01 10:{:02}:00"):
    return spelling.format(n)


def status(post_id):
    return f"http://twitter.com/someone/statuses/{post_id}"


def threads(archive):
    return {
        event.id: [(post.id, post.parent_id, post.created_at - START, post.text) for post in event.posts]
        for event in archive.events
    }


def twarc_row(n, own, thread, parent, original, text):
    written = [iso(START + 60 * n), text.replace("\n", "\\n"), f'["{own}"]', '["http://a"]']
    return [own, thread, parent, original, 1, *written, 1, at(0), "http://b", "http://c"]


def twint_row(n, own, thread, text, original="", users="[]"):
    times = [at(n, "2026-03-01 11:{:02}:00 CET"), "2026-03-01", at(n, "11:{:02}:00"), "+0200"]
    return [own, thread, *times, text, "[]", bool(original), original, users]


V1_TIME, RETWEET = "Sun Mar 01 10:{:02}:00 +0000 2026", f"RT @a: {ESCAPED}"
X_TABLES = {
    "twarc-csv": saved(
        "id,conversation_id,referenced_tweets.replied_to.id,referenced_tweets.retweeted.id,author_id,created_at,"
        "text,edit_history_tweet_ids,entities.urls,author.id,author.created_at,author.url,__twarc.url",
        twarc_row(0, A, A, "", "", ESCAPED),
        twarc_row(1, B, A, A, "", "Source?"),
        twarc_row(2, C, C, "", A, ESCAPED),
        twarc_row(3, D, LOST, "", "", "No"),
    ),
    "twarc json2csv": saved(
        "id,tweet_url,created_at,parsed_created_at,text,tweet_type,in_reply_to_status_id,in_reply_to_user_id,retweet_count,retweet_or_quote_id",
        [A, status(A), at(0, V1_TIME), at(0), ESCAPED, "quote", "", "", 1, "77"],
        [B, status(B), at(1, V1_TIME), at(1), "Source?", "reply", A, 1, 0, ""],
        [C, status(C), at(2, V1_TIME), at(2), ESCAPED, "retweet", "", "", 1, A],
        [D, status(D), at(3, V1_TIME), at(3), "No", "reply", LOST, 1, 0, ""],
    ),
    "twint": saved(
        "id,conversation_id,created_at,date,time,timezone,tweet,mentions,retweet,retweet_id,reply_to",
        twint_row(0, A, A, ESCAPED),
        twint_row(1, B, A, "Source?", users="[{'screen_name': 'a', 'id': '1'}]"),
        twint_row(2, C, C, RETWEET, original=A),
        twint_row(3, D, LOST, "No"),
        separator="\t",
    ),
    "4CAT": saved(
        "id,thread_id,timestamp,unix_timestamp,subject,body,author,source,is_retweet,is_reply,reply_to",
        [A, A, at(0), int(START), "", ESCAPED, "a", "Web", "no", "no", ""],
        [B, A, at(1), int(START + 60), "", "Source?", "b", "iPhone", "no", "yes", "a"],
        [C, C, at(2), int(START + 120), "", RETWEET, "c", "Web", "yes", "no", ""],
        [D, LOST, at(3), int(START + 180), "", "No", "d", "Web", "no", "yes", "e"],
    ),
    "X's archive": saved(
        "tweet_id,in_reply_to_status_id,timestamp,source,text,retweeted_status_id,retweeted_status_timestamp",
        [A, "", at(0) + " +0000", "<a>Web</a>", ESCAPED, "", ""],
        [B, A, at(1) + " +0000", "<a>Web</a>", "Source?", "", ""],
        [C, "", at(2) + " +0000", "<a>Web</a>", RETWEET, A, at(0)],
        [D, LOST, at(3) + " +0000", "<a>Web</a>", "No", "", ""],
    ),
    "rtweet": saved(
        "status_id,created_at,text,reply_to_status_id,is_retweet,retweet_status_id",
        [f"x{A}", at(0), ESCAPED, "NA", "FALSE", "NA"],
        [f"x{B}", at(1), "Source?", f"x{A}", "FALSE", "NA"],
        [f"x{C}", at(2), ESCAPED, "NA", "TRUE", f"x{A}"],
        [f"x{D}", at(3), "No", f"x{LOST}", "FALSE", "NA"],
    ),
    "snscrape": saved(
        ",url,date,rawContent,renderedContent,id,conversationId,retweetedTweet,inReplyToTweetId",
        [0, status(A), at(0), ESCAPED, "-", A, A, "", ""],
        [1, status(B), at(1), "Source?", "-", B, A, "", A],
        [2, status(C), at(2), RETWEET, "-", C, C, status(A), ""],
        [3, status(D), at(3), "No", "-", D, LOST, "", LOST],
    ),
    "pandas": saved(
        "id,created_at,text,conversation_id,referenced_tweets",
        [A, at(0), ESCAPED, A, ""],
        [B, at(1), "Source?", A, [{"type": "quoted", "id": "7"}, {"type": "replied_to", "id": A}]],
        [C, at(2), RETWEET, C, [{"id": A, "type": "retweeted"}]],
        [D, at(3), "No", LOST, [{"type": "replied_to", "id": LOST}]],
    ),
    "Meltwater": saved(
        "Date,Time,URL,Hit Sentence,Content Type,Parent URL",
        ["01-Mar-2026", "10:00 AM", status(A), ESCAPED, "Quote", status(77)],
        ["01-Mar-2026", "10:01 AM", status(B), "Source?", "Reply", status(A)],
        ["01-Mar-2026", "10:02 AM", status(C), RETWEET, "Repost", ""],
        ["01-Mar-2026", "10:03 AM", status(D), "No", "Reply", status(LOST)],
    ),
    "Brandwatch": "Report:,Bulk Mentions Download\nFrom:,Sun Mar 01\n\n"
    + saved(
        "Query Id,Date,Title,Snippet,Url,Full Text,Thread Id,Thread Entry Type,"
        "Twitter Reply to,Twitter Retweet of,Twitter Followers",
        [5, at(0) + ".0", "The ferry", "The", status(A), TEXT, 0, "post", "", "", "1.2K"],
        [5, at(1) + ".0", "Source?", "S", status(B), "Source?", 0, "reply", status(A), "", 3],
        [5, at(2) + ".0", "RT", "RT", status(C), f"RT @a {TEXT}", 0, "share", "", status(A), 3],
        [5, at(3) + ".0", "No", "No", status(D), "No", 0, "reply", status(LOST), "", 3],
    ),
}
SUBMISSIONS = saved(
    "id,title,selftext,url,created_utc,permalink,author",
    ["s1", "It sank", "", "https://a.org/", START, "/r/a/comments/s1/it_sank/", "a"],
    ["s2", "Gone", "[removed]", "", START, "/r/a/comments/s2/gone/", "b"],
)
CHANNELS = saved(
    "id,chat,reply_to,date,text",
    [1, "a", "", at(0), "It sank"],
    [1, "b", "", at(1), "We open"],
    [2, "b", 1, at(2), "No"],
)
COMMENTS = saved("id,post_id,date,text", ["c1", "p", at(0), "Source?"], ["c2", "p", at(1), "No"])

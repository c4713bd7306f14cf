"""Ma et al.'s Twitter set: `Twitter.txt` lists each event's tweet ids, and JSONL files hold the tweets."""

from collections.abc import Callable

from msgspec.structs import replace

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.readers.id_list import Listed, read_id_list
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.tree import build_event, id_order
from rumorwatch.replay.readers.tweets import parse_tweet


def holds_tweets(member: Member) -> bool:
    """Told by content, since a file of rumorwatch's own posts may well be called tweets.jsonl."""
    return member.is_jsonl and b'"id_str"' in member.first_line and b'"event_id"' not in member.first_line


class TwitterReader:
    needs = "give a folder that holds both Twitter.txt and its tweets, collected by id, in a .jsonl file"

    def __init__(self, may_have_list: Callable[[], bool]) -> None:
        self.losses = Losses()
        self.has_list = False  # even an empty or garbled one
        self._may_have_list = may_have_list
        self._listed: dict[str, Listed] = {}
        self._tweets: dict[str, Post] = {}

    def wants(self, member: Member) -> bool:
        return holds_tweets(member) and self._may_have_list()

    def take(self, member: Member) -> None:
        if member.name == "Twitter.txt":
            self.has_list = True
            self._listed |= read_id_list(member, self.losses)
        elif self.wants(member):
            for number, line in member.lines():
                tweet = self.losses.parse(parse_tweet, line, member.where, number)
                if tweet and self._tweets.setdefault(tweet.id, tweet) is not tweet:
                    self.losses.count("duplicate")

    def finish(self) -> Archive:
        archive = Archive("Twitter", [], "confirmed as misinformation on Snopes")
        unlisted = set(self._tweets)
        for event_id, listed in self._listed.items():
            ids = listed.post_ids.split()
            unlisted.difference_update(ids)
            # Copies, as a tweet can stand in several events. An event is a topic, so it has no reply tree.
            posts = [replace(tweet, parent_id=None) for i in ids if (tweet := self._tweets.get(i))]
            self.losses.count("listed tweet that was not collected", len(ids) - len(posts))
            if not posts:
                self.losses.count("listed event with no posts")
                continue
            root, *replies = sorted(posts, key=lambda post: (post.created_at, id_order(post)))
            event = build_event(event_id, root, replies, self.losses)
            event.is_rumour = listed.is_rumour
            archive.events.append(event)
        self.losses.count("tweet in no listed event", len(unlisted))
        return archive

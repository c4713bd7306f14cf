"""Plays the made-up stories as their posts fall due."""

import threading
import time
from collections import deque
from collections.abc import Sequence

from rumorwatch.core.matching.known import KnownClaim
from rumorwatch.core.records.posts import Post
from rumorwatch.worker.console.demo.memory import MemoryServices
from rumorwatch.worker.console.demo.stories import Story, posts_around, read_stories
from rumorwatch.worker.console.desk.actions import Wish, act
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.queue import Filters
from rumorwatch.worker.console.desk.spread import update_spread
from rumorwatch.worker.console.desk.watches import add_watch
from rumorwatch.worker.console.models import Models
from rumorwatch.worker.known_claims.keeping import put_claims

DEMO_REVIEWER = "guest"
_TURN_S = 0.25


class DemoServices(MemoryServices):
    def __init__(self, database: Database, models: Models) -> None:
        super().__init__(database, models)
        stories = read_stories()
        put_claims(
            [KnownClaim(**each) for each in stories.known_claims],
            self.session.case_store,
            self.session.case_store.write,
        )
        self._posts = deque(posts_around(time.time(), stories))
        self.feed(self._due_posts())
        self._stage_reviews(stories.stories)
        self.feed()
        update_spread(database, self.session.store)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _play(self) -> None:
        while not self._stopping.wait(_TURN_S):
            self.feed(due := self._due_posts())
            if due:
                update_spread(self._database, self.session.store)

    def _due_posts(self) -> list[Post]:
        due = []
        while self._posts and self._posts[0].created_at <= time.time():
            due.append(self._posts.popleft())
        return due

    def _stage_reviews(self, stories: Sequence[Story]) -> None:
        with self._database.writing() as connection:
            add_watch(connection, "Water", Filters(q="water", state="all"), DEMO_REVIEWER)
            for story in stories:
                for reviewer, action, note in story.review:
                    if claim_id := self.session.case(f"{story.name}-0").claim_id:
                        act(connection, Wish(action, reviewer, note or None), claim_id, None)

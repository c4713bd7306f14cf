"""PHEME: `<story>-all-rnr-threads/{rumours,non-rumours}/<thread>/`."""

from rumorwatch.replay.archive import Archive
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member, above
from rumorwatch.replay.readers.threads import LABEL_FOLDERS, Threads


class PhemeReader:
    needs = "give a folder of whole PHEME threads, each with its source-tweets folder"

    def __init__(self) -> None:
        self.losses = Losses()
        # The earlier, five-story release spells the root's folder in the singular.
        self._threads = Threads(self.losses, {"source-tweets", "source-tweet"}, {"reactions"}, labelled=True)

    def take(self, member: Member) -> None:
        self._threads.take(member)

    def finish(self) -> Archive:
        archive = Archive("PHEME", [], "unverified when posted, whether it later proved true or false")
        for folder, event in self._threads.events():
            event.is_rumour = LABEL_FOLDERS[above(folder, 1)]
            event.story = above(folder, 2).removesuffix("-all-rnr-threads") or None
            archive.events.append(event)
        return archive

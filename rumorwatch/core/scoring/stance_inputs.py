"""What each profile's stance network reads of a post as it arrives."""

import numpy as np

from rumorwatch.core.records.columns import Floats, as_numbers
from rumorwatch.core.scoring.branches import link_branches
from rumorwatch.core.scoring.card import Architecture
from rumorwatch.core.scoring.features import EXTRA_FEATURES, Frame, log_scaled
from rumorwatch.core.scoring.neighbours import WINDOW
from rumorwatch.core.scoring.stance import MEMORY_PARTS, StanceInputs

# The paper's extra features. Those of hindsight are known only once a thread is over, so live they are zero.
LIVE_EXTRAS = ("media_or_link", "answers_root", "followers", "author_posts")
HINDSIGHT_EXTRAS = ("retweeted_root", "retweets", "replies", "likes", "author_likes", "shared_hashtag")


def stance_inputs(shape: Architecture, frame: Frame) -> StanceInputs:
    if shape.profile == "paper":
        windows = frame.neighbours.windows(slice(shape.stance_from, -len(EXTRA_FEATURES)))
        windows = np.pad(windows, ((0, 0), (0, WINDOW), (0, 0)))  # the posts that are yet to come
        extras = np.pad(_live_extras(frame), ((0, 0), (0, len(HINDSIGHT_EXTRAS))))
    else:
        windows = frame.neighbours.windows(slice(shape.stance_from, None))
        extras = np.zeros((len(windows), 0))
    branches = link_branches(frame, MEMORY_PARTS * shape.stance_hidden)
    return StanceInputs(windows, extras, frame.related, *branches)


def _live_extras(frame: Frame) -> Floats:
    posts = frame.posts
    media = [bool(flag) or "://" in text for flag, text in zip(posts.has_media, posts.text, strict=True)]
    written = np.nan_to_num(as_numbers(posts.author_posts))
    return np.column_stack([media, frame.answers_root, log_scaled(frame.followers), log_scaled(written)])

"""What the published stance model reads beyond a worker's reach: later posts, and counts from the crawl."""

import re
from collections import Counter

import numpy as np
import torch

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.scoring.features import log_scaled
from rumorwatch.core.scoring.neighbours import WINDOW
from rumorwatch.core.scoring.stance_inputs import LIVE_EXTRAS
from rumorwatch.replay.archive import Crawled, Event
from rumorwatch.replay.training.labeller import Batch

_HASHTAG = re.compile(r"#\w+")


def with_hindsight(batch: Batch, reach: int = WINDOW) -> Batch:
    """Gives each post a window of `reach` posts either side, and all of the paper's extra features."""
    posts, extras = batch.inputs.windows[:, 0], batch.inputs.extras
    lengths = [len(thread.text_vectors) for thread in batch.threads]
    thread_of = torch.repeat_interleave(torch.tensor(lengths))
    rows = torch.arange(len(posts))[:, None] + torch.tensor([*range(0, -reach - 1, -1), *range(1, reach + 1)])
    within = rows.clamp(0, len(posts) - 1)
    is_neighbour = (rows == within) & (thread_of[within] == thread_of[:, None])
    crawled = [_extras(thread.event)[:length] for thread, length in zip(batch.threads, lengths, strict=True)]
    inputs = batch.inputs._replace(
        windows=posts[within] * is_neighbour[:, :, None],
        extras=torch.cat(
            [extras[:, : len(LIVE_EXTRAS)], torch.from_numpy(np.concatenate(crawled)).float()], dim=1
        ),
    )
    return batch._replace(inputs=inputs)


def _extras(event: Event) -> Floats:
    """A column for each of HINDSIGHT_EXTRAS."""
    replies = Counter(post.parent_id for post in event.posts)
    hashtags = [set(_HASHTAG.findall(post.text.lower())) for post in event.posts]
    in_replies = Counter(hashtag for own in hashtags[1:] for hashtag in own)
    rows = []
    for at, (post, own) in enumerate(zip(event.posts, hashtags, strict=True)):
        retweets, likes, author_likes = event.crawled.get(post.id, Crawled())
        shared = any(in_replies[hashtag] > (at > 0) for hashtag in own)
        rows.append(
            (post.author_id in event.retweeters, retweets, replies[post.id], likes, author_likes, shared)
        )
    extras = np.array(rows, float)
    extras[:, 1:-1] = log_scaled(extras[:, 1:-1])
    return extras

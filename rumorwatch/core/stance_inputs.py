"""What each profile's stance network reads of a post as it arrives."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from rumorwatch.core.branches import link_branches
from rumorwatch.core.card import Architecture
from rumorwatch.core.features import EXTRA_FEATURES, WINDOW, Floats, Frame, Run, log_scaled
from rumorwatch.core.stance import StanceInputs, StanceNet

# The paper's extra features. Those of hindsight are known only once a thread is over, so live they are zero.
LIVE_EXTRAS = ("media_or_link", "answers_root", "followers", "author_posts")
HINDSIGHT_EXTRAS = ("retweeted_root", "retweets", "replies", "likes", "author_likes", "shared_hashtag")


def make_stance_net(text_dim: int, shape: Architecture) -> StanceNet:
    dim, sizes = text_dim - shape.stance_from, (shape.stance_hidden, shape.stance_filters)
    if shape.profile == "paper":
        return StanceNet(dim, *sizes, len(LIVE_EXTRAS + HINDSIGHT_EXTRAS), shortcut=False)
    return StanceNet(dim + len(EXTRA_FEATURES), *sizes)


def stance_inputs(
    shape: Architecture,
    runs: Sequence[Run],
    frame: Frame,
    earlier_posts: Sequence[Mapping[str, bytes | None]],
    dtype: torch.dtype,
) -> StanceInputs:
    if shape.profile == "paper":
        windows = frame.windows(slice(shape.stance_from, -len(EXTRA_FEATURES)))
        windows = np.pad(windows, ((0, 0), (0, WINDOW), (0, 0)))  # the posts that are yet to come
        extras = np.pad(_live_extras(runs), ((0, 0), (0, len(HINDSIGHT_EXTRAS))))
    else:
        windows = frame.windows(slice(shape.stance_from, None))
        extras = np.zeros((len(windows), 0))
    parents, levels, inherited = link_branches(
        runs, earlier_posts, StanceNet.memory_size(shape.stance_hidden)
    )
    return StanceInputs(
        torch.from_numpy(windows).to(dtype),
        torch.from_numpy(extras).to(dtype),
        torch.from_numpy(frame.related),
        parents,
        levels,
        inherited.to(dtype),
    )


def _live_extras(runs: Sequence[Run]) -> Floats:
    extras = np.array(
        [
            (
                post.has_media or "://" in post.text,
                post.parent_id == run.root.id,
                post.author_followers or 0,
                post.author_posts or 0,
            )
            for run in runs
            for post in run.posts
        ],
        float,
    )
    extras[:, -2:] = log_scaled(extras[:, -2:])
    return extras

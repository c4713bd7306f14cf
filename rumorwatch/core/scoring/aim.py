"""AIM (Liu, Yu, Wu and Wang): attention over an event's posts, then logistic regression.

    log-odds = bias + root_term + sum(weight * value) / sum(weight), where weight = exp(attention)

A post's weight and value depend only on itself, the root and its age, so two running sums give the exact
score after every post. The root term is an addition to the published model.

In the bounded form, which has "units", no single reply can decide an event. A reply weighs at most 1. The
root weighs more and has no value, as it speaks through its own term. So the replies' verdict counts for more
as they add up.
"""

from typing import NamedTuple

from rumorwatch.core.scoring.backend import Array, Backend, Weights, linear
from rumorwatch.core.scoring.features import IS_ROOT

# exp() of this is far inside float64, so the running sums need no rescaling.
_ATTENTION_LIMIT = 60.0
# With these, one reply moves the log-odds by about 16 / 11 at most: less than the margin of a retraction.
_ROOT_WEIGHT, _VALUE_LIMIT = 10.0, 16.0
_VALUE_GAIN = 5.0  # lets small weights reach the values that outweigh the root

# The layers that read a post's vector or the root's.
INPUT_LAYERS = ("post_hidden", "post_output", "post_units", "root_hidden", "root_output", "root_units")


class Terms(NamedTuple):
    weights: Array  # of each post
    values: Array
    root_terms: Array  # of each root


def aim_terms(on: Backend, net: Weights, posts: Array, roots: Array, root_of: Array, age_h: Array) -> Terms:
    # The paper's W_h, as the halves that meet the post and the root.
    hidden = on.tanh(linear(net, "post_hidden", posts) + on.rows(linear(net, "root_hidden", roots), root_of))
    attention = linear(net, "content_attention", hidden)[:, 0] + _attention_at(on, net, age_h)
    attention = attention.clip(-_ATTENTION_LIMIT, _ATTENTION_LIMIT)
    values, root_terms = linear(net, "post_output", posts)[:, 0], linear(net, "root_output", roots)[:, 0]
    if "post_units.weight" not in net:
        return Terms(on.xp.exp(attention), values, root_terms)

    values = values + (_units(net, "post", posts) + linear(net, "hidden_output", hidden)[:, 0])
    is_root = posts[:, IS_ROOT] > 0
    return Terms(
        on.xp.where(is_root, _ROOT_WEIGHT, on.sigmoid(attention)),
        on.xp.where(is_root, 0.0, _VALUE_LIMIT * on.tanh(values * (_VALUE_GAIN / _VALUE_LIMIT))),
        root_terms + _units(net, "root", roots),
    )


def _units(net: Weights, side: str, vectors: Array) -> Array:
    return linear(net, f"{side}_units_output", linear(net, f"{side}_units", vectors).clip(min=0))[:, 0]


def _attention_at(on: Backend, net: Weights, age_h: Array) -> Array:
    by_hour = net["dynamic_attention"]
    age_h = age_h.clip(0, len(by_hour) - 1)
    hour = on.as_index(age_h.clip(max=len(by_hour) - 2))
    before, after = on.rows(by_hour, hour), on.rows(by_hour, hour + 1)
    return before + (after - before) * (age_h - hour)

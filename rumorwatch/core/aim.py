"""AIM (Liu, Yu, Wu and Wang): attention over an event's posts, then logistic regression.

    log-odds = bias + root_term + sum(exp(attention) * value) / sum(exp(attention))

A post's attention and value depend only on itself, the root and its age, so two running sums give the
exact score after every post. The root term is an addition to the published model.
"""

import math

import torch
from torch import Tensor, nn

from rumorwatch.core.card import Architecture
from rumorwatch.core.features import EXTRA_FEATURES, IS_ROOT

# exp() of this is far inside float64, so the running sums need no rescaling.
_ATTENTION_LIMIT = 60.0
# With these, one reply moves the log-odds by about 16 / 11 at most: less than the margin of a retraction.
_ROOT_WEIGHT, _VALUE_LIMIT = 10.0, 16.0
_VALUE_GAIN = 5.0  # lets small weights reach the values that outweigh the root

Terms = tuple[Tensor, Tensor, Tensor]


class Aim(nn.Module):
    def __init__(self, dim: int, hidden: int, hours: int) -> None:
        super().__init__()
        # The paper's W_h, as the halves that meet the root and the post.
        self.root_hidden = nn.Linear(dim, hidden)
        self.post_hidden = nn.Linear(dim, hidden, bias=False)
        self.content_attention = nn.Linear(hidden, 1, bias=False)
        self.dynamic_attention = nn.Parameter(torch.zeros(hours + 1))
        self.post_output = nn.Linear(dim, 1)
        self.root_output = nn.Linear(dim, 1)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, posts: Tensor, roots: Tensor, root_of: Tensor, age_h: Tensor) -> Terms:
        """Each post's attention (before the softmax) and value, and each root's term."""
        hidden = torch.tanh(self.post_hidden(posts) + self.root_hidden(roots).index_select(0, root_of))
        attention = self.content_attention(hidden)[:, 0] + self._attention_at(age_h)
        return self._terms(posts, roots, hidden, attention.clamp(-_ATTENTION_LIMIT, _ATTENTION_LIMIT))

    def input_layers(self) -> tuple[list[nn.Linear], list[nn.Linear]]:
        """The layers that read a post's vector, and those that read the root's."""
        return [self.post_hidden, self.post_output], [self.root_hidden, self.root_output]

    def _terms(self, posts: Tensor, roots: Tensor, hidden: Tensor, attention: Tensor) -> Terms:
        return attention, self.post_output(posts)[:, 0], self.root_output(roots)[:, 0]

    def _attention_at(self, age_h: Tensor) -> Tensor:
        last = len(self.dynamic_attention) - 1
        age_h = age_h.clamp(0, last)
        lower = age_h.long().clamp(max=last - 1)
        return torch.lerp(self.dynamic_attention[lower], self.dynamic_attention[lower + 1], age_h - lower)


class BoundedAim(Aim):
    """AIM in which no single reply can decide an event, and whose values and root term are not linear.

    A reply weighs at most 1. The root weighs more and has no value, as it speaks through its own term.
    So the replies' verdict counts for more as they add up.
    """

    def __init__(self, dim: int, hidden: int, hours: int, units: int) -> None:
        super().__init__(dim, hidden, hours)
        self.post_units, self.root_units = nn.Linear(dim, units), nn.Linear(dim, units)
        self.post_units_output = nn.Linear(units, 1, bias=False)
        self.root_units_output = nn.Linear(units, 1, bias=False)
        self.hidden_output = nn.Linear(hidden, 1, bias=False)

    def input_layers(self) -> tuple[list[nn.Linear], list[nn.Linear]]:
        of_post, of_root = super().input_layers()
        return [*of_post, self.post_units], [*of_root, self.root_units]

    def _terms(self, posts: Tensor, roots: Tensor, hidden: Tensor, attention: Tensor) -> Terms:
        _, values, root_terms = super()._terms(posts, roots, hidden, attention)
        values = (
            values
            + (self.post_units_output(self.post_units(posts).relu()) + self.hidden_output(hidden))[:, 0]
        )
        is_root = posts[:, IS_ROOT] > 0
        return (
            nn.functional.logsigmoid(attention).masked_fill(is_root, math.log(_ROOT_WEIGHT)),
            (_VALUE_LIMIT * torch.tanh(values * (_VALUE_GAIN / _VALUE_LIMIT))).masked_fill(is_root, 0),
            root_terms + self.root_units_output(self.root_units(roots).relu())[:, 0],
        )


def make_aim(text_dim: int, shape: Architecture) -> Aim:
    sizes = text_dim + len(EXTRA_FEATURES), shape.aim_hidden, shape.aim_hours
    return BoundedAim(*sizes, shape.aim_units) if shape.aim_units else Aim(*sizes)

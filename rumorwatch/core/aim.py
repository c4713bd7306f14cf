"""AIM (Liu, Yu, Wu and Wang): attention over an event's posts, then logistic regression.

    log-odds = bias + root_term + sum(exp(attention) * value) / sum(exp(attention))

A post's attention and value depend only on itself, the root and its age, so two running sums give the
exact score after every post. The root term is an addition to the published model.
"""

import torch
from torch import Tensor, nn

# exp() of this is far inside float64, so the running sums need no rescaling.
_ATTENTION_LIMIT = 60.0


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

    def forward(
        self, posts: Tensor, roots: Tensor, root_of: Tensor, age_h: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each post's attention (before the softmax) and value, and each root's term."""
        hidden = torch.tanh(self.post_hidden(posts) + self.root_hidden(roots).index_select(0, root_of))
        attention = self.content_attention(hidden)[:, 0] + self._attention_at(age_h)
        return (
            attention.clamp(-_ATTENTION_LIMIT, _ATTENTION_LIMIT),
            self.post_output(posts)[:, 0],
            self.root_output(roots)[:, 0],
        )

    def _attention_at(self, age_h: Tensor) -> Tensor:
        last = len(self.dynamic_attention) - 1
        age_h = age_h.clamp(0, last)
        lower = age_h.long().clamp(max=last - 1)
        return torch.lerp(self.dynamic_attention[lower], self.dynamic_attention[lower + 1], age_h - lower)

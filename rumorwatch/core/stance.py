"""The temporal-attention stance model (Pouran Ben Veyseh, Ebrahimi, Dou and Lowd), looking backwards only."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from rumorwatch.core.posts import STANCES

_LAYERS = 2
_KERNEL, _STRIDE = 8, 4


class StanceNet(nn.Module):
    def __init__(self, dim: int, hidden: int, filters: int) -> None:
        super().__init__()
        self.temporal_attention = nn.Linear(dim, 1)
        self.convolution = nn.Linear(_KERNEL, filters)  # applied to sliding slices: a 1-D convolution
        self.relation = nn.Parameter(torch.ones(filters))
        self.lower = nn.LSTMCell(dim + filters, hidden)
        self.upper = nn.LSTMCell(hidden, hidden)
        self.dropout = nn.Dropout(0.3)
        # The post also reaches the output directly: a few thousand labels cannot teach an LSTM to relay it.
        self.output = nn.Linear(hidden + dim, len(STANCES))
        self.memory_size = 2 * _LAYERS * hidden

    def forward(
        self, windows: Tensor, related: Tensor, parents: Tensor, levels: Sequence[Tensor], inherited: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each post's stance logits, and the LSTM memory that it hands to its replies.

        `windows[i]` is post i and then the posts before it. `parents` indexes the posts followed by the
        rows of `inherited`, the memories of parents labelled earlier. `levels` groups the posts so that
        a parent comes in an earlier group than its replies.
        """
        posts = windows[:, 0]
        attention = torch.sigmoid(self.temporal_attention(windows)).softmax(dim=1)
        context = (attention * windows).sum(dim=1)
        pooled = self.convolution(context.unfold(1, _KERNEL, _STRIDE)).amax(dim=1).relu()
        inputs = torch.cat([posts, torch.where(related[:, None], pooled * self.relation, pooled)], dim=1)

        memory = torch.cat([inherited.new_zeros(len(posts), self.memory_size), inherited])
        for rows in levels:
            memory[rows] = self._step(inputs[rows], memory[parents[rows]])
        memory = memory[: len(posts)]
        summary = memory[:, : self.upper.hidden_size]
        return self.output(torch.cat([self.dropout(summary), posts], dim=1)), memory

    def _step(self, inputs: Tensor, parent_memory: Tensor) -> Tensor:
        upper_h, upper_c, lower_h, lower_c = parent_memory.chunk(2 * _LAYERS, dim=1)
        lower_h, lower_c = self.lower(inputs, (lower_h, lower_c))
        upper_h, upper_c = self.upper(self.dropout(lower_h), (upper_h, upper_c))
        # Rounded as it is when stored, so that it does not matter whether a parent shared the batch.
        return torch.cat([upper_h, upper_c, lower_h, lower_c], dim=1).half().to(inputs.dtype)

"""The temporal-attention stance model (Pouran Ben Veyseh, Ebrahimi, Dou and Lowd)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rumorwatch.core.posts import STANCES

_LAYERS = 2
_KERNEL, _STRIDE = 8, 4


class StanceInputs(NamedTuple):
    windows: Tensor  # each post, then its neighbours in time
    extras: Tensor  # features that pass by the attention and the CNN
    related: Tensor
    parents: Tensor  # indexes the posts followed by the rows of `inherited`
    levels: Sequence[Tensor]  # groups the posts so that a parent comes in an earlier group than its replies
    inherited: Tensor  # the memories of parents labelled earlier


class StanceNet(nn.Module):
    def __init__(self, dim: int, hidden: int, filters: int, extras: int = 0, shortcut: bool = True) -> None:
        """By the `shortcut` a post reaches the output directly, which the published model lacks."""
        super().__init__()
        self.temporal_attention = nn.Linear(dim, 1)
        self.convolution = nn.Linear(_KERNEL, filters)  # applied to sliding slices: a 1-D convolution
        self.relation = nn.Parameter(torch.ones(filters))
        self.lower = nn.LSTMCell(dim + filters + extras, hidden)
        self.upper = nn.LSTMCell(hidden, hidden)
        self.dropout = nn.Dropout(0.3)
        self.output = nn.Linear(hidden + dim * shortcut, len(STANCES))
        self.shortcut = shortcut

    @staticmethod
    def memory_size(hidden: int) -> int:
        return 2 * _LAYERS * hidden

    def forward(self, inputs: StanceInputs) -> tuple[Tensor, Tensor]:
        """Each post's stance logits, and the LSTM memory that it hands to its replies."""
        windows, extras, related, parents, levels, inherited = inputs
        posts = windows[:, 0]
        attention = torch.sigmoid(self.temporal_attention(windows)).softmax(dim=1)
        pooled = self._convolve((attention * windows).sum(dim=1))
        pooled = torch.where(related[:, None], pooled * self.relation, pooled)
        features = torch.cat([posts, pooled, extras], dim=1)

        memory = torch.cat([inherited.new_zeros(len(posts), inherited.shape[1]), inherited])
        for rows in levels:
            memory[rows] = self._step(features[rows], memory[parents[rows]])
        memory = memory[: len(posts)]
        summary = memory[:, : self.upper.hidden_size]
        if self.shortcut:
            summary = torch.cat([self.dropout(summary), posts], dim=1)
        return self.output(summary), memory

    def _convolve(self, context: Tensor) -> Tensor:
        maps: Tensor = self.convolution(context.unfold(1, _KERNEL, _STRIDE))
        return maps.amax(dim=1).relu()

    def _step(self, inputs: Tensor, parent_memory: Tensor) -> Tensor:
        upper_h, upper_c, lower_h, lower_c = parent_memory.chunk(2 * _LAYERS, dim=1)
        lower_h, lower_c = self.lower(inputs, (lower_h, lower_c))
        upper_h, upper_c = self.upper(self.dropout(lower_h), (upper_h, upper_c))
        # Rounded as it is when stored, so that it does not matter whether a parent shared the batch.
        return torch.cat([upper_h, upper_c, lower_h, lower_c], dim=1).half().to(inputs.dtype)

"""The networks' parameters, as torch trains them. Their maths is in `core.aim` and `core.stance`."""

import numpy as np
import torch
from torch import Tensor, nn

from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.aim import Terms, aim_terms
from rumorwatch.core.scoring.backend import Array, Backend, Weights
from rumorwatch.core.scoring.card import Architecture, Card
from rumorwatch.core.scoring.encoder import TextEncoder
from rumorwatch.core.scoring.features import EXTRA_FEATURES
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.stance import KERNEL, StanceInputs, stance_logits
from rumorwatch.core.scoring.stance_inputs import HINDSIGHT_EXTRAS, LIVE_EXTRAS

_DROPOUT = 0.3

TORCH = Backend(
    torch,
    sigmoid=torch.sigmoid,
    tanh=torch.tanh,
    rows=lambda matrix, index: matrix.index_select(0, index),
    as_index=Tensor.long,
    to_half_precision=lambda values: values.half().to(values.dtype),
    dropout=lambda values: values,
)
_WITH_DROPOUT = TORCH._replace(dropout=lambda values: nn.functional.dropout(values.contiguous(), _DROPOUT))


class Aim(nn.Module):
    def __init__(self, text_dim: int, shape: Architecture) -> None:
        super().__init__()
        dim, hidden, units = text_dim + len(EXTRA_FEATURES), shape.aim_hidden, shape.aim_units
        self.root_hidden = nn.Linear(dim, hidden)
        self.post_hidden = nn.Linear(dim, hidden, bias=False)
        self.content_attention = nn.Linear(hidden, 1, bias=False)
        self.dynamic_attention = nn.Parameter(torch.zeros(shape.aim_hours + 1))
        self.post_output = nn.Linear(dim, 1)
        self.root_output = nn.Linear(dim, 1)
        self.bias = nn.Parameter(torch.zeros(()))
        if units:
            self.post_units, self.root_units = nn.Linear(dim, units), nn.Linear(dim, units)
            self.post_units_output = nn.Linear(units, 1, bias=False)
            self.root_units_output = nn.Linear(units, 1, bias=False)
            self.hidden_output = nn.Linear(hidden, 1, bias=False)

    def forward(self, posts: Tensor, roots: Tensor, root_of: Tensor, age_h: Tensor) -> Terms:
        return aim_terms(TORCH, dict(self.named_parameters()), posts, roots, root_of, age_h)


class StanceNet(nn.Module):
    def __init__(self, text_dim: int, shape: Architecture, cnn: bool = True) -> None:
        super().__init__()
        is_published, hidden = shape.profile == "paper", shape.stance_hidden
        dim = text_dim - shape.stance_from + (0 if is_published else len(EXTRA_FEATURES))
        extras = len(LIVE_EXTRAS + HINDSIGHT_EXTRAS) if is_published else 0
        pooled = shape.stance_filters if cnn else dim
        self.temporal_attention = nn.Linear(dim, 1)
        self.convolution = nn.Linear(KERNEL, pooled) if cnn else None
        self.relation = nn.Parameter(torch.ones(pooled))
        self.lower = nn.LSTMCell(dim + pooled + extras, hidden)
        self.upper = nn.LSTMCell(hidden, hidden)
        self.output = nn.Linear(hidden if is_published else hidden + dim, len(STANCES))

    def forward(self, inputs: StanceInputs) -> Tensor:
        backend = _WITH_DROPOUT if self.training else TORCH
        logits: Tensor = stance_logits(backend, dict(self.named_parameters()), inputs)[0]
        return logits


def as_tensors(inputs: StanceInputs) -> StanceInputs:
    def tensor(array: Array) -> Array:
        if isinstance(array, list):
            return list(map(tensor, array))
        return torch.from_numpy(array.astype(np.float32) if array.dtype.kind == "f" else array)

    return StanceInputs._make(map(tensor, inputs))


def model_of(card: Card, encoder: TextEncoder, aim: Aim, stance: StanceNet | None) -> Model:
    def weights(network: nn.Module) -> Weights:
        return {name: tensor.numpy() for name, tensor in network.state_dict().items()}

    return Model(card, encoder, weights(aim), weights(stance) if stance else None)

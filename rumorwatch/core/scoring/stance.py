"""The temporal-attention stance model (Pouran Ben Veyseh, Ebrahimi, Dou and Lowd)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rumorwatch.core.scoring.backend import Array, Backend, Weights, linear

KERNEL, _STRIDE = 8, 4
MEMORY_PARTS = 4  # the output and the cell of the upper LSTM layer, then of the lower


class StanceInputs(NamedTuple):
    windows: Array  # each post, then its neighbours in time
    extras: Array  # features that pass by the attention and the CNN
    related: Array
    parents: Array  # indexes the posts followed by the rows of `inherited`
    levels: Sequence[Array]  # groups the posts so that a parent comes in an earlier group than its replies
    inherited: Array  # the memories of parents labelled earlier


def stance_logits(on: Backend, net: Weights, inputs: StanceInputs) -> tuple[Array, Array]:
    """Each post's stance logits, and the LSTM memory that it hands to its replies."""
    xp, (windows, extras, related, parents, levels, inherited) = on.xp, inputs
    posts = windows[:, 0]
    scores = linear(net, "temporal_attention", windows.reshape(-1, windows.shape[2]))
    attention = xp.exp(on.sigmoid(scores)).reshape(len(posts), 1, -1)
    pooled = _convolve(on, net, ((attention / attention.sum(axis=2, keepdims=True)) @ windows)[:, 0])
    pooled = xp.where(related[:, None], pooled * net["relation"], pooled)
    features = xp.concatenate([posts, pooled, extras], axis=1)

    memory = xp.concatenate([xp.zeros((len(posts), inherited.shape[1]), dtype=inherited.dtype), inherited])
    for rows in levels:
        memory[rows] = _step(on, net, on.rows(features, rows), on.rows(memory, parents[rows]))
    memory = memory[: len(posts)]
    summary = memory[:, : memory.shape[1] // MEMORY_PARTS]
    # The default profile lets a post reach the output directly, which the published model does not.
    if net["output.weight"].shape[1] > summary.shape[1]:
        summary = xp.concatenate([on.dropout(summary), posts], axis=1)
    return linear(net, "output", summary), memory


def _convolve(on: Backend, net: Weights, context: Array) -> Array:
    """A 1-D convolution along each row, and each filter's peak. One of the paper's ablations has none."""
    if "convolution.weight" not in net:
        return context
    slices = np.arange(0, context.shape[1] - KERNEL + 1, _STRIDE)[:, None] + np.arange(KERNEL)
    peaks = on.xp.amax(net["convolution.weight"] @ context.T[slices], axis=0)
    return (peaks.T + net["convolution.bias"]).clip(min=0)


def _step(on: Backend, net: Weights, features: Array, parent_memory: Array) -> Array:
    """Works on a column for each post, which keeps every gate in one piece of memory."""
    upper_h, upper_c, lower_h, lower_c = parent_memory.T.reshape(MEMORY_PARTS, -1, len(features))
    lower_h, lower_c = _lstm_cell(on, net, "lower", features.T, lower_h, lower_c)
    upper_h, upper_c = _lstm_cell(on, net, "upper", on.dropout(lower_h.T).T, upper_h, upper_c)
    # Rounded as it is when stored, so that it does not matter whether a parent shared the batch.
    return on.to_half_precision(on.xp.concatenate([upper_h, upper_c, lower_h, lower_c])).T


def _lstm_cell(
    on: Backend, net: Weights, layer: str, inputs: Array, output: Array, cell: Array
) -> tuple[Array, Array]:
    gates = net[f"{layer}.weight_ih"] @ inputs
    gates += net[f"{layer}.weight_hh"] @ output
    gates += (net[f"{layer}.bias_ih"] + net[f"{layer}.bias_hh"])[:, None]
    gates = gates.reshape(4, *cell.shape)
    admit, keep = on.sigmoid(gates[:2])
    cell = keep * cell + admit * on.tanh(gates[2])
    return on.sigmoid(gates[3]) * on.tanh(cell), cell

"""nn.GRU's function and gradient, several times faster on a CPU.

The input projection is computed once per distinct token, and the recurrence runs in a compiled
loop that takes one step of every unfinished sequence at a time.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modeling.networks import kernels
from modeling.networks.batch import Segments


def tuned_bigru(gru: nn.GRU, x: Tensor, rows: Tensor, segments: Segments) -> Tensor:
    """What `gru` gives for the sequences `x[rows]`: (tokens, 2 * gru_size)."""
    W_i, W_h, b_i, b_h = (
        torch.stack([getattr(gru, f"{name}_l0"), getattr(gru, f"{name}_l0_reverse")])
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    projected = nn.functional.linear(x, W_i.flatten(0, 1), b_i.flatten()).unflatten(1, (2, -1))
    layout = (rows.numpy(), *_slots(segments.bounds))
    return _Recurrence.apply(projected, W_h, b_h, layout).flatten(1)


def _slots(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of each direction step by step, longest sequence first; and each step's start."""
    lengths = np.diff(bounds)
    longest_first = np.argsort(-lengths, kind="stable")
    running = np.arange(lengths.max())[:, None] < lengths[longest_first]  # (steps, sequences)
    step, rank = np.nonzero(running)
    sequence = longest_first[rank]
    order = np.stack([bounds[sequence] + step, bounds[sequence + 1] - 1 - step])
    return order, np.concatenate([[0], np.cumsum(running.sum(axis=1))])


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, projected: Tensor, W_h: Tensor, b_h: Tensor, layout: tuple[np.ndarray, ...]
    ) -> Tensor:
        tokens, size = len(layout[0]), W_h.shape[2]
        h = torch.empty(tokens, 2, size)
        trace = [torch.empty(2, tokens, width) for width in (size, 3 * size, 3 * size)]
        kernels.gru_forward(_array(projected), *layout, *map(_array, (W_h.mT, b_h, h, *trace)))
        ctx.save_for_backward(W_h, *trace)
        ctx.layout, ctx.projected_shape = layout, projected.shape
        return h

    @staticmethod
    def backward(ctx: Any, d_h: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        W_h, before, recurrent, gates = ctx.saved_tensors
        d_projected, d_recurrent = torch.zeros(ctx.projected_shape), torch.empty_like(recurrent)
        arrays = map(_array, (W_h, before, recurrent, gates, d_projected, d_recurrent))
        kernels.gru_backward(_array(d_h), *ctx.layout, *arrays)
        return d_projected, d_recurrent.mT @ before, d_recurrent.sum(dim=1), None

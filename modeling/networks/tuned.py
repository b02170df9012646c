"""The tuned path's operations: the functions and gradients of stock PyTorch, faster on a CPU.

The GRU's input projection is computed once per distinct token, and its recurrence runs in a
compiled loop that takes one step of every unfinished sequence at a time.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modeling.networks import kernels
from modeling.networks.batch import Segments
from modeling.networks.lanes import LANES


def bigru(gru: nn.GRU, x: Tensor, rows: Tensor, segments: Segments) -> Tensor:
    """What `gru` gives for the sequences `x[rows]`: (tokens, 2 * gru_size)."""
    W_i, W_h, b_i, b_h = (
        torch.stack([getattr(gru, f"{name}_l0"), getattr(gru, f"{name}_l0_reverse")])
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    projected = nn.functional.linear(x, W_i.flatten(0, 1), b_i.flatten()).unflatten(1, (2, -1))
    return _Recurrence.apply(projected, W_h, b_h, (rows.numpy(), *segments.slots)).flatten(1)


def tanh(x: Tensor) -> Tensor:
    return _Tanh.apply(x) if x.numel() >= LANES else x.tanh()


def pool(weights: Tensor, rows: Tensor, segments: Segments) -> Tensor:
    """Σ_t weights_t rows_t within each segment."""
    return _Pool.apply(weights, rows, segments)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


@cache
def _once(size: int) -> np.ndarray:
    return np.insert(np.ones(size, np.float32), size - size % LANES, np.zeros(-size % LANES))


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, projected: Tensor, W_h: Tensor, b_h: Tensor, layout: tuple[np.ndarray, ...]
    ) -> Tensor:
        tokens, sequences, size = len(layout[0]), int(layout[2][1]), W_h.shape[2]
        h, u = torch.empty(tokens, 2, size), torch.empty(sequences, 3 * size)
        before, gates = torch.empty(2, tokens, size), torch.empty(2, tokens, 4 * size)
        before[:, :sequences] = 0
        arrays = map(_array, (W_h.mT, b_h, h, before, gates, u))
        kernels.gru_forward(_array(projected), *layout, *arrays)
        ctx.save_for_backward(W_h, before, gates)
        ctx.layout, ctx.projected_shape = layout, projected.shape
        return h

    @staticmethod
    def backward(ctx: Any, d_h: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        W_h, before, gates = ctx.saved_tensors
        (tokens, _, size), sequences = d_h.shape, ctx.layout[2][1]
        d_projected, d_u = torch.zeros(ctx.projected_shape), torch.empty(2, tokens, 3 * size)
        kernels.gru_backward(
            _array(d_h),
            *ctx.layout,
            *map(_array, (W_h, before, gates)),
            _once(size),
            *map(_array, (d_projected, d_u)),
            *(np.zeros((2, sequences, width), np.float32) for width in (len(_once(size)), size)),
        )
        d_W_h = torch.stack([d_u[side].T @ before[side] for side in range(2)])
        return d_projected, d_W_h, d_u.sum(dim=1), None


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        y = torch.empty(x.shape)
        kernels.tanh(_array(x), _array(y))
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(d_y, *ctx.saved_tensors)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, rows: Tensor, segments: Segments) -> Tensor:
        s = torch.zeros(len(segments.lengths), rows.shape[1])
        kernels.pool_forward(*map(_array, (weights, rows, segments.of_row, s)))
        ctx.save_for_backward(weights, rows, segments.of_row)
        return s

    @staticmethod
    def backward(ctx: Any, d_s: Tensor) -> tuple[Tensor, Tensor, None]:
        weights, rows, of_row = ctx.saved_tensors
        d_weights, d_rows = torch.empty(weights.shape), torch.empty(rows.shape)
        kernels.pool_backward(*map(_array, (weights, rows, of_row, d_s, d_weights, d_rows)))
        return d_weights, d_rows, None

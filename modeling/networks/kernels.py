"""The compiled loops of the tuned path. All arrays are float32 and contiguous.

Gates are in nn.GRU's order: reset r, update z, candidate n. Direction 1 reads backwards.
A row is taken LANES numbers at a time. Its last block overlaps the one before, so it needs at least
LANES numbers, and a block must give the same result when it is computed twice.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from modeling.networks.lanes import LANES, clip, load, store

# Everything but the assumption that NaN never occurs: a diverged model should show as one.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
f32 = np.float32


def _compiled(function: Callable[..., Any]) -> Any:
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it may write to
        return njit(**options)(function)


@njit
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction, to within 1e-6."""
    x = clip(x, 7.5)
    s = x * x
    top = ((((78 * s + 75075) * s + 18378360) * s + 1571349780) * s + 45831035250) * s
    bottom = (
        ((((s + 3003) * s + 1351350) * s + 192972780) * s + 9820936125) * s + 151242416325
    ) * s
    return x * (top + 316234143225) / (bottom + 316234143225)


@njit
def _sigmoid(x: Any) -> Any:
    return 0.5 + 0.5 * _tanh(0.5 * x)


@_compiled
def gru_forward(
    projected: np.ndarray,  # (distinct, 2, 3 * size): W_i x + b_i
    rows: np.ndarray,  # (tokens,): each token's row of `projected`
    order: np.ndarray,  # (2, tokens): the token in each slot; slots run step by step
    steps: np.ndarray,  # (longest + 1,): each step's first slot
    W_h: np.ndarray,  # (2, size, 3 * size)
    b_h: np.ndarray,  # (2, 3 * size)
    h: np.ndarray,  # out (tokens, 2, size)
    before: np.ndarray,  # zero in the first step; out (2, slots, size): each slot's old state
    gates: np.ndarray,  # out (2, slots, 4 * size): r, z, n, and n's recurrent part
    u: np.ndarray,  # scratch (sequences, 3 * size): W_h h
) -> None:
    slots, size = h.shape[0], h.shape[2]
    for direction in range(2):
        for step in range(len(steps) - 1):
            first, end = steps[step], steps[step + 1]
            continuing = steps[step + 2] - end if step + 2 < len(steps) else 0
            np.dot(before[direction, first:end], W_h[direction], u[: end - first])
            for rank in range(end - first):
                token, slot = order[direction, first + rank], direction * slots + first + rank
                for block in range(0, size, LANES):
                    i = min(block, size - LANES)
                    x, b = (2 * rows[token] + direction) * 3 * size + i, direction * 3 * size + i
                    k, g = rank * 3 * size + i, slot * 4 * size + i
                    r = _sigmoid(load(projected, x) + load(u, k) + load(b_h, b))
                    z = load(projected, x + size) + load(u, k + size) + load(b_h, b + size)
                    store(gates, g, r)
                    store(gates, g + size, _sigmoid(z))
                    store(gates, g + 3 * size, load(u, k + 2 * size) + load(b_h, b + 2 * size))
            # A second pass: n waits for r, and two short chains overlap better than a long one.
            for rank in range(end - first):
                token, slot = order[direction, first + rank], direction * slots + first + rank
                for block in range(0, size, LANES):
                    i = min(block, size - LANES)
                    x, g = ((2 * rows[token] + direction) * 3 + 2) * size + i, slot * 4 * size + i
                    n = _tanh(load(projected, x) + load(gates, g) * load(gates, g + 3 * size))
                    new = n + load(gates, g + size) * (load(before, slot * size + i) - n)
                    store(gates, g + 2 * size, n)
                    store(h, (2 * token + direction) * size + i, new)
                    if rank < continuing:
                        store(before, (slot + end - first) * size + i, new)


@_compiled
def gru_backward(
    d_h: np.ndarray,  # (tokens, 2, size)
    rows: np.ndarray,
    order: np.ndarray,
    steps: np.ndarray,
    W_h: np.ndarray,  # (2, 3 * size, size)
    before: np.ndarray,
    gates: np.ndarray,
    once: np.ndarray,  # (blocks * LANES,): 0 in the lanes that the last block repeats, else 1
    d_projected: np.ndarray,  # added to (distinct, 2, 3 * size)
    d_u: np.ndarray,  # out (2, slots, 3 * size)
    # What later steps send back to each sequence's state. Both start as zeros.
    direct: np.ndarray,  # (2, sequences, blocks * LANES)
    through_W: np.ndarray,  # (2, sequences, size)
) -> None:
    slots, size = d_h.shape[0], d_h.shape[2]
    for direction in range(2):
        for step in range(len(steps) - 2, -1, -1):
            first, end = steps[step], steps[step + 1]
            for rank in range(end - first):
                token, slot = order[direction, first + rank], direction * slots + first + rank
                sequence = direction * steps[1] + rank
                for block in range(0, size, LANES):
                    i = min(block, size - LANES)
                    x = (2 * rows[token] + direction) * 3 * size + i
                    g, k, own = (
                        slot * 4 * size + i,
                        slot * 3 * size + i,
                        sequence * len(once) + block,
                    )
                    r, z, n = load(gates, g), load(gates, g + size), load(gates, g + 2 * size)
                    d = load(direct, own) + load(through_W, sequence * size + i)
                    d = d + load(d_h, (2 * token + direction) * size + i)
                    d_n = d * (1 - z) * (1 - n * n)
                    d_r = d_n * load(gates, g + 3 * size) * r * (1 - r)
                    d_z = d * (load(before, slot * size + i) - n) * z * (1 - z)
                    store(direct, own, d * z)
                    store(d_u, k, d_r)
                    store(d_u, k + size, d_z)
                    store(d_u, k + 2 * size, d_n * r)
                    new = load(once, block)
                    store(d_projected, x, load(d_projected, x) + new * d_r)
                    store(d_projected, x + size, load(d_projected, x + size) + new * d_z)
                    store(d_projected, x + 2 * size, load(d_projected, x + 2 * size) + new * d_n)
            np.dot(d_u[direction, first:end], W_h[direction], through_W[direction, : end - first])


@_compiled
def tanh(x: np.ndarray, y: np.ndarray) -> None:
    for block in range(0, x.size, LANES):
        i = min(block, x.size - LANES)
        store(y, i, _tanh(load(x, i)))


@_compiled
def pool_forward(weights: np.ndarray, rows: np.ndarray, of_row: np.ndarray, s: np.ndarray) -> None:
    """Adds weights[t] * rows[t] to s[of_row[t]]."""
    for t in range(len(rows)):
        weight, segment = weights[t], np.uint64(of_row[t])
        for i in range(rows.shape[1]):
            s[segment, i] += weight * rows[t, i]


@_compiled
def pool_backward(
    weights: np.ndarray,
    rows: np.ndarray,
    of_row: np.ndarray,
    d_s: np.ndarray,
    d_weights: np.ndarray,  # out
    d_rows: np.ndarray,  # out
) -> None:
    for t in range(len(rows)):
        weight, segment, total = weights[t], np.uint64(of_row[t]), f32(0)
        for i in range(rows.shape[1]):
            total += d_s[segment, i] * rows[t, i]
            d_rows[t, i] = weight * d_s[segment, i]
        d_weights[t] = total


@_compiled
def adam_rows(
    table: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    rows: np.ndarray,  # distinct
    gradients: np.ndarray,  # (len(rows), width)
    step_size: float,
    beta_1: float,
    beta_2: float,
    epsilon: float,
) -> None:
    for k in range(len(rows)):
        weight, mean, square, gradient = (
            table[rows[k]],
            means[rows[k]],
            squares[rows[k]],
            gradients[k],
        )
        for i in range(len(weight)):
            mean[i] += f32(1 - beta_1) * (gradient[i] - mean[i])
            square[i] += f32(1 - beta_2) * (gradient[i] * gradient[i] - square[i])
            weight[i] -= f32(step_size) * mean[i] / (np.sqrt(square[i]) + f32(epsilon))

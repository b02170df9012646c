"""The compiled loops of the tuned path. All arrays are float32 and contiguous.

Gates are in nn.GRU's order: reset r, update z, candidate n. Direction 1 reads backwards.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

# Everything but the assumption that NaN never occurs: a diverged model should show as one.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
f32 = np.float32


def _compiled(function: Callable[..., Any]) -> Any:
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it may write to
        return njit(**options)(function)


@njit(inline="always")
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction, to within 1e-6. Unlike libm's tanh, it vectorises."""
    x = f32(7.5) if x > f32(7.5) else x
    x = f32(-7.5) if x < f32(-7.5) else x
    s = x * x
    top = (f32(78) * s + f32(75075)) * s + f32(18378360)
    top = ((top * s + f32(1571349780)) * s + f32(45831035250)) * s + f32(316234143225)
    bottom = ((s + f32(3003)) * s + f32(1351350)) * s + f32(192972780)
    bottom = ((bottom * s + f32(9820936125)) * s + f32(151242416325)) * s + f32(316234143225)
    return x * top / bottom


@njit(inline="always")
def _sigmoid(x: Any) -> Any:
    return f32(0.5) + f32(0.5) * _tanh(f32(0.5) * x)


@_compiled
def gru_forward(
    projected: np.ndarray,  # (distinct, 2, 3 * size): W_i x + b_i
    rows: np.ndarray,  # (tokens,): each token's row of `projected`
    order: np.ndarray,  # (2, tokens): the token in each slot; slots run step by step
    steps: np.ndarray,  # (longest + 1,): each step's first slot
    W_h: np.ndarray,  # (2, size, 3 * size)
    b_h: np.ndarray,  # (2, 3 * size)
    h: np.ndarray,  # out (tokens, 2, size)
    before: np.ndarray,  # out (2, slots, size): the state that each slot started from
    recurrent: np.ndarray,  # out (2, slots, 3 * size): W_h h + b_h
    gates: np.ndarray,  # out (2, slots, 3 * size): r, z, n
) -> None:
    size = h.shape[2]
    for direction in range(2):
        bias = b_h[direction]
        before[direction, : steps[1]] = 0
        for step in range(len(steps) - 1):
            first, end = steps[step], steps[step + 1]
            continuing = steps[step + 2] - end if step + 2 < len(steps) else 0
            np.dot(before[direction, first:end], W_h[direction], recurrent[direction, first:end])
            for slot in range(first, end):
                token = order[direction, slot]
                x, u = projected[rows[token], direction], recurrent[direction, slot]
                gate, old, new = (
                    gates[direction, slot],
                    before[direction, slot],
                    h[token, direction],
                )
                for i in range(3 * size):
                    u[i] += bias[i]
                for i in range(2 * size):
                    gate[i] = _sigmoid(x[i] + u[i])
                z, n, x_n, u_n = gate[size:], gate[2 * size :], x[2 * size :], u[2 * size :]
                for i in range(size):
                    n[i] = _tanh(x_n[i] + gate[i] * u_n[i])
                for i in range(size):
                    new[i] = n[i] + z[i] * (old[i] - n[i])
                if slot - first < continuing:
                    following = before[direction, end + slot - first]
                    for i in range(size):
                        following[i] = new[i]


@_compiled
def gru_backward(
    d_h: np.ndarray,  # (tokens, 2, size)
    rows: np.ndarray,
    order: np.ndarray,
    steps: np.ndarray,
    W_h: np.ndarray,  # (2, 3 * size, size)
    before: np.ndarray,
    recurrent: np.ndarray,
    gates: np.ndarray,
    d_projected: np.ndarray,  # added to (distinct, 2, 3 * size)
    d_recurrent: np.ndarray,  # out (2, slots, 3 * size)
) -> None:
    size = d_h.shape[2]
    d_n = np.empty(size, f32)
    for direction in range(2):
        # What later steps send back to each sequence's state: directly, and through W_h.
        direct = np.zeros((steps[1], size), f32)
        through_W = np.zeros((steps[1], size), f32)
        for step in range(len(steps) - 2, -1, -1):
            first, end = steps[step], steps[step + 1]
            for slot in range(first, end):
                token = order[direction, slot]
                gate, old = gates[direction, slot], before[direction, slot]
                z, n, u_n = gate[size:], gate[2 * size :], recurrent[direction, slot, 2 * size :]
                d_u, d_x = d_recurrent[direction, slot], d_projected[rows[token], direction]
                d_z, d_u_n, d_x_n = d_u[size:], d_u[2 * size :], d_x[2 * size :]
                d, d_W, d_out = direct[slot - first], through_W[slot - first], d_h[token, direction]
                for i in range(size):
                    d[i] += d_W[i] + d_out[i]
                for i in range(size):
                    d_n[i] = d[i] * (f32(1) - z[i]) * (f32(1) - n[i] * n[i])
                for i in range(size):
                    d_u[i] = d_n[i] * u_n[i] * gate[i] * (f32(1) - gate[i])
                for i in range(size):
                    d_z[i] = d[i] * (old[i] - n[i]) * z[i] * (f32(1) - z[i])
                for i in range(size):
                    d_u_n[i] = d_n[i] * gate[i]
                for i in range(size):
                    d[i] *= z[i]
                for i in range(2 * size):
                    d_x[i] += d_u[i]
                for i in range(size):
                    d_x_n[i] += d_n[i]
            np.dot(d_recurrent[direction, first:end], W_h[direction], through_W[: end - first])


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

"""Adam, and one training step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import sqrt
from typing import Any

import numpy as np
import torch
from torch import Tensor

from modeling.networks import kernels
from modeling.networks.base import Network
from modeling.networks.batch import Batch

_BETAS = (0.9, 0.999)
_EPSILON = 1e-8


class RowAdam:
    """torch.optim.SparseAdam for one table, in one compiled pass over the rows in the batch."""

    def __init__(self, table: Tensor, learning_rate: float) -> None:
        self._table, self._learning_rate = table, learning_rate
        self._moments = np.zeros((2, *table.shape), dtype=np.float32)
        self._steps = 0

    def step(self) -> None:
        if self._table.grad is None:
            return
        gradient = self._table.grad
        if not (gradient._indices().diff() > 0).all():  # the tuned encoder's are already distinct
            gradient = gradient.coalesce()
        self._steps += 1
        correction = sqrt(1 - _BETAS[1] ** self._steps) / (1 - _BETAS[0] ** self._steps)
        kernels.adam_rows(
            self._table.detach().numpy(),
            *self._moments,
            gradient._indices()[0].numpy(),
            gradient._values().contiguous().numpy(),
            self._learning_rate * correction,
            *_BETAS,
            _EPSILON,
        )

    def zero_grad(self) -> None:
        self._table.grad = None


class Learner:
    """Takes training steps. Sparse tables get row-wise Adam, and everything else stock Adam."""

    def __init__(self, network: Network) -> None:
        self._network, preset = network, network.preset
        tables = [network.table(name).W_e for name in network.tables]
        pretrained = list(network.transformer.parameters()) if network.transformer else []
        sparse = [table.weight for table in tables if table.sparse]
        dense = [table.weight for table in tables if not table.sparse]
        taken = {*sparse, *dense, *pretrained}
        self.layers = [parameter for parameter in network.parameters() if parameter not in taken]
        groups: list[dict[str, Any]] = [
            {"params": self.layers},
            {"params": pretrained, "lr": preset.transformer_learning_rate},
            {"params": dense, "lr": preset.vector_learning_rate},
        ]
        self._optimizers: list[torch.optim.Adam | RowAdam] = [
            torch.optim.Adam(
                groups, preset.learning_rate, _BETAS, _EPSILON, fused=True if sparse else None
            ),
            *(RowAdam(table, preset.vector_learning_rate) for table in sparse),
        ]

    def step(self, batch: Batch, labels: Tensor) -> None:
        self._network.loss(batch, labels).backward()
        for optimizer in self._optimizers:
            optimizer.step()
            optimizer.zero_grad()


class WeightAverage:
    """The mean of some weights over an epoch, which is less noisy than the last step's."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self._pairs = [(weight.detach(), torch.zeros_like(weight)) for weight in weights]
        self._count = 0

    def add(self) -> None:
        self._count += 1
        for weight, mean in self._pairs:
            mean.lerp_(weight, 1 / self._count)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The network has the mean for a while. Training then goes on from where it was."""
        latest = [weight.clone() for weight, _ in self._pairs]
        for weight, mean in self._pairs:
            weight.copy_(mean)
        yield
        for (weight, _), value in zip(self._pairs, latest, strict=True):
            weight.copy_(value)

"""Training a network on sentence vectors, and stopping on the development set."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from math import ceil, inf

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from modeling.errors import ModelingError
from modeling.ksat.network import Network, Posts
from modeling.ksat.tuning import batches_by_length
from modeling.progress import Progress, silent
from modeling.splits import Split

_POSTS_PER_STEP = 64
_LEARNING_RATE = 2e-3
_FEWEST_EPOCHS = 4
_FEWEST_STEPS = 200  # a small corpus gets more epochs


@dataclass(frozen=True)
class Inputs:
    """A whole corpus, as a network reads it."""

    states: Tensor  # (distinct sentences, depths, width)
    sentences: list[Tensor]  # each post's positions in `states`
    links: list[Tensor]  # each post's (sentences, concepts)
    outcomes: np.ndarray
    device: torch.device

    def batch(self, rows: np.ndarray) -> tuple[Posts, Tensor]:
        positions = [self.sentences[row] for row in rows]
        padded = pad_sequence(positions, batch_first=True, padding_value=-1)
        links = pad_sequence([self.links[row] for row in rows], batch_first=True).float()
        tensors = (self.states[padded], links, padded >= 0, torch.as_tensor(self.outcomes[rows]))
        states, links, mask, outcomes = (tensor.to(self.device) for tensor in tensors)
        return Posts(states, links, mask), outcomes

    def in_order(self, rows: np.ndarray) -> Iterator[Posts]:
        for start in range(0, len(rows), _POSTS_PER_STEP):
            yield self.batch(rows[start : start + _POSTS_PER_STEP])[0]


def with_features(states: Tensor, features: np.ndarray) -> Tensor:
    """Widen (sentences, depths, width) by an annotator's (sentences, features)."""
    added = torch.as_tensor(features, dtype=states.dtype)[:, None].expand(-1, states.shape[1], -1)
    return torch.cat([states, added], dim=2)


@torch.no_grad()
def logits_of(network: Network, inputs: Inputs, rows: np.ndarray) -> Tensor:
    network.eval()
    return torch.cat([network(posts) for posts in inputs.in_order(rows)]).cpu()


def fit(
    network: Network,
    inputs: Inputs,
    split: Split,
    *,
    seed: int,
    progress: Progress = silent,
    pretraining: Callable[[Posts, Tensor], Tensor] | None = None,
) -> None:
    """Keeps the epoch with the least development loss. A `pretraining` loss replaces the task's."""
    network.to(inputs.device)
    random, lengths = np.random.default_rng(seed), np.array([len(s) for s in inputs.sentences])
    steps_each = ceil(len(split.train) / _POSTS_PER_STEP)
    epochs = max(1 if pretraining else _FEWEST_EPOCHS, ceil(_FEWEST_STEPS / steps_each))
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, epochs * steps_each)
    wanted = torch.as_tensor(inputs.outcomes[split.development])
    least, best = inf, None
    for epoch in range(epochs):
        network.train()
        batches = batches_by_length(split.train, lengths, _POSTS_PER_STEP, random)
        for done, rows in enumerate(batches):
            progress((epoch + done / len(batches)) / epochs, f"Epoch {epoch + 1} of {epochs}")
            optimizer.zero_grad()
            (pretraining or network.loss)(*inputs.batch(rows)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
        if not pretraining:
            loss = float(cross_entropy(logits_of(network, inputs, split.development), wanted))
            if loss < least:
                least, best = loss, deepcopy(network.state_dict())
    if pretraining:
        return
    if best is None:
        raise ModelingError("Training diverged. Try a larger epsilon or a smaller bias weight.")
    network.load_state_dict(best)

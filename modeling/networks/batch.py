"""Documents laid end to end, so that no work is spent on padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

UNKNOWN_WORD = 0
NO_CONCEPT = 0


class Segments:
    """Consecutive runs of rows, none empty: the tokens of each document or sentence."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.bounds = np.concatenate([[0], np.cumsum(lengths)])
        self.of_row = torch.from_numpy(np.repeat(np.arange(len(lengths)), lengths)).to(device)

    def sum(self, rows: Tensor) -> Tensor:
        """Σ_t within each segment: (tokens, ...) to (segments, ...)."""
        return rows.new_zeros(len(self.lengths), *rows.shape[1:]).index_add(0, self.of_row, rows)

    def softmax(self, scores: Tensor) -> Tensor:
        """softmax_t within each segment: (tokens,) to (tokens,)."""
        peaks = scores.new_empty(len(self.lengths)).scatter_reduce(
            0, self.of_row, scores.detach(), "amax", include_self=False
        )
        weights = (scores - peaks[self.of_row]).exp()
        return weights / self.sum(weights).index_select(0, self.of_row)


@dataclass(frozen=True)
class Batch:
    words: Tensor  # (tokens,) ids
    concepts: Tensor  # (tokens,) ids
    documents: Segments

    @classmethod
    def of(cls, documents: Sequence[np.ndarray], device: torch.device) -> "Batch":
        """From arrays of shape (2, tokens): word ids above concept ids."""
        words, concepts = torch.from_numpy(np.concatenate(documents, axis=1)).to(device)
        return cls(words, concepts, Segments([ids.shape[1] for ids in documents], device))

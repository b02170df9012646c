"""Documents laid end to end, so that no work is spent on padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from modeling.tagging.documents import Document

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

    @cached_property
    def slots(self) -> tuple[np.ndarray, np.ndarray]:
        """Each direction's rows step by step, longest segment first; and each step's start."""
        bounds, lengths = self.bounds, np.diff(self.bounds)
        longest_first = np.argsort(-lengths, kind="stable")
        running = np.arange(lengths.max())[:, None] < lengths[longest_first]  # (steps, segments)
        step, rank = np.nonzero(running)
        segment = longest_first[rank]
        order = np.stack([bounds[segment] + step, bounds[segment + 1] - 1 - step])
        return order, np.concatenate([[0], np.cumsum(running.sum(axis=1))])


@dataclass(frozen=True)
class Batch:
    words: Tensor  # (tokens,) ids
    concepts: Tensor  # (tokens,) ids
    documents: Segments
    sentence_numbers: np.ndarray  # (tokens,) counted from 0 in each document
    sources: Sequence[Document]  # for a transformer, which reads the text itself

    @classmethod
    def of(
        cls, ids: Sequence[np.ndarray], device: torch.device, sources: Sequence[Document] = ()
    ) -> "Batch":
        """From arrays of shape (3, tokens): word ids, concept ids and sentence numbers."""
        joined = np.concatenate(ids, axis=1, dtype=np.int64)
        words, concepts = torch.from_numpy(joined[:2]).to(device)
        documents = Segments([each.shape[1] for each in ids], device)
        return cls(words, concepts, documents, joined[2], sources)

    def sentences(self) -> tuple[Segments, Segments]:
        """The tokens of each sentence, and the sentences of each document."""
        opens = np.diff(self.sentence_numbers, prepend=-1) != 0
        opens[self.documents.bounds[:-1]] = True
        lengths = np.diff(np.flatnonzero(opens), append=len(opens))
        counts = np.add.reduceat(opens, self.documents.bounds[:-1], dtype=int)
        device = self.words.device
        return Segments(lengths.tolist(), device), Segments(counts.tolist(), device)

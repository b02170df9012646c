"""Embeddings, the bidirectional GRU and attention.

Each has the same parameters on the plain path and on the tuned one, so weights move freely.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from modeling.networks import tuned as tuned_path
from modeling.networks.batch import Segments
from modeling.networks.lanes import LANES


class Table(nn.Module):
    """x_t = W_e w_t, for word ids or concept ids."""

    def __init__(self, vectors: Tensor, *, dropout: float, tuned: bool) -> None:
        super().__init__()
        self.tuned, self.width = tuned, vectors.shape[1]
        self.W_e = nn.Embedding.from_pretrained(vectors.clone(), freeze=False, sparse=tuned)
        self.dropout = Dropout(dropout)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor | None]:
        """Vectors, and each token's row of them. Without rows, there is a vector per token."""
        if self.tuned:
            distinct, rows = torch.unique(ids, return_inverse=True)
            return self.dropout(self.W_e(distinct)), rows
        return self.dropout(self.W_e(ids)), None

    def per_token(self, ids: Tensor) -> Tensor:
        x, rows = self(ids)
        return x if rows is None else x.index_select(0, rows)

    @contextmanager
    def extended(self, vectors: Tensor) -> Iterator[None]:
        """Lend ids past the end of the table to entries that training never met."""
        trained = self.W_e
        table = torch.cat([trained.weight.detach(), vectors.to(trained.weight.device)])
        self.W_e = nn.Embedding.from_pretrained(table)
        try:
            yield
        finally:
            self.W_e = trained


class BiGru(nn.Module):
    """h_t = [→GRU(x_t), ←GRU(x_t)]."""

    def __init__(self, inputs: int, size: int, *, tuned: bool) -> None:
        super().__init__()
        self.tuned = tuned and size >= LANES
        self.gru = nn.GRU(inputs, size, bidirectional=True)

    def forward(self, x: Tensor, rows: Tensor | None, segments: Segments) -> Tensor:
        """The sequences `x[rows]`, or `x` itself, to (tokens, 2 * size)."""
        if self.tuned:
            rows = torch.arange(len(x)) if rows is None else rows
            return tuned_path.bigru(self.gru, x, rows, segments)
        lengths = torch.tensor(segments.lengths)
        padded = pad_sequence(list((x if rows is None else x[rows]).split(segments.lengths)))
        packed, _ = self.gru(pack_padded_sequence(padded, lengths, enforce_sorted=False))
        h, _ = pad_packed_sequence(packed, batch_first=True)  # (segments, longest, 2 * size)
        return h[(torch.arange(h.shape[1]) < lengths[:, None]).to(h.device)]


class Dropout(nn.Module):
    """As nn.Dropout, whose sampler is several times slower on a CPU. Rates go in 256ths."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(256 * rate)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return x
        bits = x.new_empty(x.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.uint8)[: x.numel()].view(x.shape).to(x.dtype)
        return x * draws.ge_(self.dropped).mul_(256 / (256 - self.dropped))


class Attention(nn.Module):
    """u_t = tanh(W_α k_t + b_α); α_t = softmax_t(u_t · u_α)."""

    def __init__(self, key_size: int, size: int, *, tuned: bool) -> None:
        super().__init__()
        self.tuned = tuned
        self.W_alpha = nn.Linear(key_size, size)
        self.u_alpha = nn.Linear(size, 1, bias=False)

    def forward(self, keys: Tensor, segments: Segments) -> Tensor:
        """(tokens, key_size) to (tokens,)."""
        u = (tuned_path.tanh if self.tuned else torch.tanh)(self.W_alpha(keys))
        return segments.softmax(self.u_alpha(u).squeeze(-1))

    def pool(self, weights: Tensor, h: Tensor, segments: Segments) -> Tensor:
        """Σ_t weights_t h_t: (tokens, width) to (segments, width)."""
        if self.tuned:
            return tuned_path.pool(weights, h, segments)
        return segments.sum(weights[:, None] * h)

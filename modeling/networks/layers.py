"""Embeddings, the bidirectional GRU and attention.

Each has the same parameters on the plain path and on the tuned one, so weights move freely.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from modeling.networks.batch import Segments
from modeling.networks.tuned_gru import tuned_bigru


class Encoder(nn.Module):
    """x_t = W_e w_t; h_t = [→GRU(x_t), ←GRU(x_t)]. Reads word ids or concept ids."""

    def __init__(self, vectors: Tensor, gru_size: int, *, dropout: float, tuned: bool) -> None:
        super().__init__()
        self.tuned = tuned
        self.W_e = nn.Embedding.from_pretrained(vectors.clone(), freeze=False, sparse=tuned)
        self.dropout = Dropout(dropout)
        self.gru = nn.GRU(vectors.shape[1], gru_size, bidirectional=True)

    def forward(self, ids: Tensor, segments: Segments) -> Tensor:
        """(tokens,) to (tokens, 2 * gru_size)."""
        if self.tuned:
            distinct, rows = torch.unique(ids, return_inverse=True)
            return tuned_bigru(self.gru, self.dropout(self.W_e(distinct)), rows, segments)
        return plain_bigru(self.gru, self.dropout(self.W_e(ids)), segments)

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


def plain_bigru(gru: nn.GRU, x: Tensor, segments: Segments) -> Tensor:
    """Stock PyTorch on packed sequences: (tokens, inputs) to (tokens, 2 * gru_size)."""
    lengths = torch.tensor(segments.lengths)
    padded = pad_sequence(list(x.split(segments.lengths)))
    packed, _ = gru(pack_padded_sequence(padded, lengths, enforce_sorted=False))
    h, _ = pad_packed_sequence(packed, batch_first=True)  # (segments, longest, 2 * gru_size)
    return h[(torch.arange(h.shape[1]) < lengths[:, None]).to(h.device)]


class Dropout(nn.Module):
    """As nn.Dropout, whose Bernoulli sampler is several times slower on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        return x * torch.rand_like(x).ge_(self.rate).div_(1 - self.rate)


class Attention(nn.Module):
    """u_t = tanh(W_α k_t + b_α); α_t = softmax_t(u_t · u_α)."""

    def __init__(self, key_size: int, size: int) -> None:
        super().__init__()
        self.W_alpha = nn.Linear(key_size, size)
        self.u_alpha = nn.Linear(size, 1, bias=False)

    def forward(self, keys: Tensor, segments: Segments) -> Tensor:
        """(tokens, key_size) to (tokens,)."""
        u = torch.tanh(self.W_alpha(keys))
        return segments.softmax(self.u_alpha(u).squeeze(-1))

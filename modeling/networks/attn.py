"""ATTN, and the paper's four other ways of giving it concepts. All pool s = Σ_t α_t h_t."""

import torch
from torch import Tensor, nn

from modeling.networks.base import Attended, Blueprint, Network
from modeling.networks.batch import NO_CONCEPT, Batch, Segments


class Attn(Network):
    """α = attention(h)."""

    def __init__(
        self, blueprint: Blueprint, *, word_inputs: int | None = None, extra_keys: int = 0
    ) -> None:
        super().__init__(blueprint, word_inputs=word_inputs)
        self.attention = self.new_attention(self.width + extra_keys)

    def keys(self, batch: Batch, h: Tensor) -> Tensor:
        return h

    def attend(self, batch: Batch, sentences: Segments) -> Attended:
        h = self.encode_words(batch, sentences)  # (tokens, width)
        alpha = self.attention(self.keys(batch, h), sentences)  # (tokens,)
        return Attended(self.attention.pool(alpha, h, sentences), alpha)


class ConceptReplace(Attn):
    """The GRU reads x_c where a word has a concept, and x elsewhere. So p is 1 or 0."""

    def encode_words(self, batch: Batch, sentences: Segments) -> Tensor:
        x, rows = self.table("words")(batch.words)
        x_c, rows_c = self.table("concepts")(batch.concepts)
        if rows is None:
            rows = rows_c = torch.arange(len(x), device=x.device)
        chosen = torch.where(batch.concepts == NO_CONCEPT, rows, len(x) + rows_c)
        return self.word_gru(torch.cat([x, x_c]), chosen, sentences)

    def attend(self, batch: Batch, sentences: Segments) -> Attended:
        return super().attend(batch, sentences)._replace(p=(batch.concepts != NO_CONCEPT).float())


class ConceptConcat(Attn):
    """The GRU reads [x, x_c]."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, word_inputs=sum(v.shape[1] for v in blueprint.vectors.values()))

    def encode_words(self, batch: Batch, sentences: Segments) -> Tensor:
        x, rows = self.table("words")(batch.words)
        x_c, rows_c = self.table("concepts")(batch.concepts)
        if rows is not None:  # one input for each distinct pair
            pairs, rows = torch.unique(rows * len(x_c) + rows_c, return_inverse=True)
            x, x_c = x.index_select(0, pairs // len(x_c)), x_c.index_select(0, pairs % len(x_c))
        return self.word_gru(torch.cat([x, x_c], dim=1), rows, sentences)


class AttnConcat(Attn):
    """α = attention([h, x_c])."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, extra_keys=blueprint.vectors["concepts"].shape[1])

    def keys(self, batch: Batch, h: Tensor) -> Tensor:
        return torch.cat([h, self.table("concepts").per_token(batch.concepts)], dim=1)


class AttnGating(Attn):
    """α = attention(sigmoid(W_g x_c + b_g) ⊙ h)."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.W_g = nn.Linear(self.table("concepts").width, self.width)

    def keys(self, batch: Batch, h: Tensor) -> Tensor:
        x_c, rows = self.table("concepts")(batch.concepts)
        gate = torch.sigmoid(self.W_g(x_c))
        return h * (gate if rows is None else gate.index_select(0, rows))

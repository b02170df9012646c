"""KW-ATTN 1L: attention over positions, each shared between a word and its concept."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from modeling.networks.base import Blueprint, Network, Output
from modeling.networks.batch import NO_CONCEPT, Batch
from modeling.networks.layers import Attention, Dropout


class KwAttn(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = 2 * self.preset.gru_size
        self.attention = Attention(2 * width, width)
        self.w_p = nn.Linear(2 * width, 1)
        self.final = nn.Sequential(
            Dropout(self.preset.dropout), nn.Linear(width, blueprint.classes)
        )

    def forward(self, batch: Batch) -> Output:
        return self._attend(batch)[0]

    def _attend(self, batch: Batch) -> tuple[Output, Tensor]:
        """The paper's section 3.2. Also returns h_c.

        α = attention([h, h_c])
        p = sigmoid(w_p [h, h_c] + b_p), and 0 where a word has no concept
        s = Σ_t α_t ((1 − p_t) h_t + p_t h_c,t)
        """
        h = self.encoders["words"](batch.words, batch.documents)  # (tokens, width)
        h_c = self.encoders["concepts"](batch.concepts, batch.documents)  # (tokens, width)
        both = torch.cat([h, h_c], dim=1)  # (tokens, 2 * width)
        alpha = self.attention(both, batch.documents)  # (tokens,)
        p = torch.sigmoid(self.w_p(both)).squeeze(-1) * (batch.concepts != NO_CONCEPT)  # (tokens,)
        mixed = (alpha * (1 - p))[:, None] * h + (alpha * p)[:, None] * h_c  # (tokens, width)
        s = batch.documents.sum(mixed)  # (documents, width)
        return Output(self.final(s), alpha, p), h_c

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        """The likelihood, and two terms of ours against the collapse of p to 0.

        Pretrained words predict well before concepts do, so p shuts at once and the concept
        path never learns. One term makes the concepts predict the label by themselves. The
        other holds the attended mean of p near a half, and leaves each word's p free.
        """
        output, h_c = self._attend(batch)
        loss = cross_entropy(output.logits, labels)
        tagged = batch.concepts != NO_CONCEPT
        if not (self.preset.concept_loss or self.preset.balance_penalty) or not tagged.any():
            return loss

        weights = output.attention.detach() * tagged  # (tokens,)
        totals = batch.documents.sum(weights)  # (documents,)
        s_c = batch.documents.sum(weights[:, None] * h_c) / totals[:, None].clamp(min=1e-6)
        concepts_alone = cross_entropy(self.final(s_c), labels, reduction="none") * (totals > 0)
        mean_p = (weights * output.balance).sum() / totals.sum().clamp(min=1e-6)
        return (
            loss
            + self.preset.concept_loss * concepts_alone.mean()
            + self.preset.balance_penalty * (mean_p - 0.5) ** 2
        )

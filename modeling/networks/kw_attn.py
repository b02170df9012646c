"""KW-ATTN and KW-BERT: attention over positions, each shared between a word and its concept."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from modeling.networks.base import Attended, Blueprint, Network
from modeling.networks.batch import NO_CONCEPT, Batch, Segments
from modeling.networks.layers import BiGru


class KwAttn(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.concept_gru = BiGru(self.table("concepts").width, self.width // 2, tuned=self.tuned)
        self.attention = self.new_attention(2 * self.width)
        self.w_p = nn.Linear(2 * self.width, 1)

    def attend(self, batch: Batch, sentences: Segments) -> Attended:
        """The paper's section 3.2.

        α = attention([h, h_c])
        p = sigmoid(w_p [h, h_c] + b_p), and 0 where a word has no concept
        s = Σ_t α_t ((1 − p_t) h_t + p_t h_c,t)
        """
        h = self.encode_words(batch, sentences)  # (tokens, width)
        h_c = self.concept_gru(*self.table("concepts")(batch.concepts), sentences)  # the same
        both = torch.cat([h, h_c], dim=1)  # (tokens, 2 * width)
        alpha = self.attention(both, sentences)  # (tokens,)
        p = torch.sigmoid(self.w_p(both)).squeeze(-1) * (batch.concepts != NO_CONCEPT)  # (tokens,)
        pool = self.attention.pool
        s = pool(alpha * (1 - p), h, sentences) + pool(alpha * p, h_c, sentences)
        return Attended(s, alpha, p, h_c)

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        """The likelihood, and two terms of ours against the collapse of p to 0.

        Pretrained words predict well before concepts do, so p shuts at once and the concept
        path never learns. One term makes the concepts predict the label by themselves. The
        other holds the attended mean of p near a half, and leaves each word's p free.
        """
        output, attended = self.read(batch)
        loss = self.likelihood_loss(output.logits, labels)
        tagged = batch.concepts != NO_CONCEPT
        if not (self.preset.concept_loss or self.preset.balance_penalty) or not tagged.any():
            return loss

        assert attended.h_c is not None
        weights = output.attention.detach() * tagged  # (tokens,)
        totals = batch.documents.sum(weights)  # (documents,)
        s_c = self.attention.pool(weights, attended.h_c, batch.documents)
        s_c = s_c / totals[:, None].clamp(min=1e-6)
        concepts_alone = cross_entropy(self.final(s_c), labels, reduction="none") * (totals > 0)
        mean_p = (weights * output.balance).sum() / totals.sum().clamp(min=1e-6)
        return (
            loss
            + self.preset.concept_loss * concepts_alone.mean()
            + self.preset.balance_penalty * (mean_p - 0.5) ** 2
        )

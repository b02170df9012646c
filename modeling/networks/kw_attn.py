"""KW-ATTN and KW-BERT: attention over positions, each shared between a word and its concept."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, cross_entropy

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
        return Attended(s, alpha, p, h, h_c)

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        """The likelihood, and two terms of ours that give p a meaning.

        Pretrained words predict well before concepts do, so under the likelihood alone p shuts at
        once and the concept path never learns. One term makes the concepts predict the label by
        themselves. The other teaches each p the concept's share of the evidence for the label:

        p_t ≈ P(label | h_c,t) / (P(label | h_c,t) + P(label | h_t))
        """
        output, attended = self.read(batch)
        loss = self.likelihood_loss(output.logits, labels)
        tagged = (batch.concepts != NO_CONCEPT).nonzero().squeeze(1)  # (tagged,) positions
        if not (self.preset.concept_loss or self.preset.balance_loss) or not len(tagged):
            return loss

        assert attended.h is not None and attended.h_c is not None
        document = batch.documents.of_row[tagged]  # (tagged,)
        weights = output.attention.detach()[tagged]
        totals = weights.new_zeros(len(labels)).index_add(0, document, weights)  # (documents,)
        h_c = attended.h_c.index_select(0, tagged)  # (tagged, width)
        shares = weights / totals[document].clamp(min=1e-12)
        s_c = h_c.new_zeros(len(labels), self.width).index_add(0, document, shares[:, None] * h_c)
        concepts_alone = cross_entropy(self.final(s_c), labels, reduction="none") * (totals > 0)
        with torch.no_grad():
            surprise, surprise_c = (
                cross_entropy(self.final[-1](states), labels[document], reduction="none")
                for states in (attended.h[tagged], h_c)
            )
            concepts_share = torch.sigmoid(surprise - surprise_c)
        p = output.balance.index_select(0, tagged)
        misjudged = binary_cross_entropy(p, concepts_share, weights, reduction="sum")
        return (
            loss
            + self.preset.concept_loss * concepts_alone.mean()
            + self.preset.balance_loss * misjudged / weights.sum().clamp(min=1e-6)
        )

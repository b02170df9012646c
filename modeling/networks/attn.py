"""ATTN 1L: attention over words alone."""

import torch
from torch import nn

from modeling.networks.base import Blueprint, Network, Output
from modeling.networks.batch import Batch
from modeling.networks.layers import Attention, Dropout


class Attn(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        width = 2 * self.preset.gru_size
        self.attention = Attention(width, width)
        self.final = nn.Sequential(
            Dropout(self.preset.dropout), nn.Linear(width, blueprint.classes)
        )

    def forward(self, batch: Batch) -> Output:
        """α = attention(h); s = Σ_t α_t h_t."""
        h = self.encoders["words"](batch.words, batch.documents)  # (tokens, width)
        alpha = self.attention(h, batch.documents)  # (tokens,)
        s = batch.documents.sum(alpha[:, None] * h)  # (documents, width)
        return Output(self.final(s), alpha, torch.zeros_like(alpha))

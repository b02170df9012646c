"""What every network shares: its word encoder, its second level and its final layer."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from modeling.catalog import ModelInfo, Preset
from modeling.devices import cpu_threads
from modeling.networks.batch import Batch, Segments
from modeling.networks.layers import Attention, BiGru, Dropout, Table
from modeling.networks.transformer import Transformer


@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build a network."""

    model: ModelInfo
    preset: Preset
    classes: int
    vectors: dict[str, Tensor]  # the starting tables, under the names in `model.tables`
    tuned: bool  # the fast CPU path, or stock PyTorch


class Attended(NamedTuple):
    s: Tensor  # (sentences, width); with one level, a document is one sentence
    alpha: Tensor  # (tokens,)
    p: Tensor | None = None  # (tokens,) the concept's share of α, in models that have one
    h: Tensor | None = None  # (tokens, width), beside h_c
    h_c: Tensor | None = None


@dataclass(frozen=True)
class Output:
    logits: Tensor  # (documents, classes)
    attention: Tensor  # (tokens,) α; with two levels, times its sentence's α
    balance: Tensor  # (tokens,) p


class Network(nn.Module):
    """A model defines `attend`: from the tokens of each sentence to its vector."""

    def __init__(self, blueprint: Blueprint, *, word_inputs: int | None = None) -> None:
        super().__init__()
        preset, tuned = self.preset, self.tuned = blueprint.preset, blueprint.tuned
        self.tables = nn.ModuleDict(
            {
                name: Table(vectors, dropout=preset.dropout, tuned=tuned)
                for name, vectors in blueprint.vectors.items()
            }
        )
        self.transformer: Transformer | None = None
        if mode := blueprint.model.transformer:
            self.transformer = Transformer(preset.transformer, frozen=mode == "frozen")
            self.width = self.transformer.width
        else:
            inputs = word_inputs or self.table("words").width
            self.word_gru = BiGru(inputs, preset.gru_size, tuned=tuned)
            self.width = 2 * preset.gru_size
        self.two_levels = blueprint.model.levels == 2
        if self.two_levels:
            self.sentence_gru = BiGru(self.width, preset.gru_size, tuned=tuned)
            self.sentence_attention = self.new_attention(self.width)
        self.final = nn.Sequential(
            Dropout(preset.dropout), nn.Linear(self.width, blueprint.classes)
        )

    def table(self, name: str) -> Table:
        return cast(Table, self.tables[name])

    def threads(self) -> AbstractContextManager[None]:
        """Only a transformer has matrices large enough to share among cores."""
        return cpu_threads(torch.get_num_threads() if self.transformer else 1)

    def new_attention(self, key_size: int) -> Attention:
        return Attention(key_size, 2 * self.preset.gru_size, tuned=self.tuned)

    def encode_words(self, batch: Batch, sentences: Segments) -> Tensor:
        """h: (tokens, width)."""
        if self.transformer:
            return self.transformer(batch.sources, batch.words.device)
        return self.word_gru(*self.table("words")(batch.words), sentences)

    def attend(self, batch: Batch, sentences: Segments) -> Attended:
        raise NotImplementedError

    def forward(self, batch: Batch) -> Output:
        return self.read(batch)[0]

    def read(self, batch: Batch) -> tuple[Output, Attended]:
        """With two levels, h_i = GRU(s_i) and v = Σ_i α_i h_i. With one, v = s."""
        if self.two_levels:
            sentences, documents = batch.sentences()
            attended = self.attend(batch, sentences)
            h = self.sentence_gru(attended.s, None, documents)  # (sentences, width)
            alpha_i = self.sentence_attention(h, documents)  # (sentences,)
            v = self.sentence_attention.pool(alpha_i, h, documents)  # (documents, width)
            alpha = attended.alpha * alpha_i[sentences.of_row]
        else:
            attended = self.attend(batch, batch.documents)
            v, alpha = attended.s, attended.alpha
        p = torch.zeros_like(alpha) if attended.p is None else attended.p
        return Output(self.final(v), alpha, p), attended

    def loss(self, batch: Batch, labels: Tensor) -> Tensor:
        """What training minimises: the negative log-likelihood, unless a network adds to it."""
        return self.likelihood_loss(self(batch).logits, labels)

    def likelihood_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(logits, labels, label_smoothing=self.preset.label_smoothing)


def build_network(blueprint: Blueprint) -> Network:
    return resolve_name(blueprint.model.network)(blueprint)

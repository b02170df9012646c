"""The tables of models, taggers and presets. Code is named by path, so that this needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from modeling.errors import ModelingError

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class ModelInfo:
    title: str
    uses_concepts: bool
    network: str  # "module:class" of a modeling.networks.base.Network


@dataclass(frozen=True)
class Preset:
    description: str
    pretrained_words: bool
    learning_rate: float
    vector_learning_rate: float
    vector_size: int = 100
    gru_size: int = 50
    batch_size: int = 32
    max_epochs: int = 30
    patience: int = 3
    dropout: float = 0.0
    word_dropout: float = 0.0
    concept_loss: float = 0.0
    balance_penalty: float = 0.0


MODELS: dict[str, ModelInfo] = {
    "attn": ModelInfo("ATTN", False, "modeling.networks.attn:Attn"),
    "kw-attn": ModelInfo("KW-ATTN", True, "modeling.networks.kw_attn:KwAttn"),
}

# Each is a modeling.tagging.documents.Tagger.
TAGGERS: dict[str, str] = {"wordnet": "modeling.tagging.wordnet_tagger:tag_with_wordnet"}
DEFAULT_TAGGER = "wordnet"

PRESETS: dict[str, Preset] = {
    "paper": Preset(
        "The paper's recipe: random word vectors and the plain likelihood.",
        pretrained_words=False,
        learning_rate=0.005,
        vector_learning_rate=0.005,
    ),
    "best": Preset(
        "Pretrained word vectors, dropout, and a loss that keeps the concepts in use.",
        pretrained_words=True,
        learning_rate=0.003,
        vector_learning_rate=0.003,
        patience=2,
        dropout=0.3,
        word_dropout=0.1,
        concept_loss=0.3,
        balance_penalty=2.0,
    ),
}


def look_up(table: Mapping[str, Entry], name: str, what: str) -> Entry:
    """The entry of that name, or a refusal that lists the choices."""
    if name not in table:
        raise ModelingError(f"Unknown {what} {name!r}. Choose from: {', '.join(table)}.")
    return table[name]

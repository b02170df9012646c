"""The tables of models, knowledge sources and presets. Code is named by path, to need no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from modeling.encoder import DEFAULT_ENCODER
from modeling.errors import ModelingError

Entry = TypeVar("Entry")
DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class ModelInfo:
    title: str
    network: str  # "module:class" of a modeling.networks.base.Network
    uses_concepts: bool = True
    balances: bool = False  # whether it learns the weight p
    levels: int = 1
    transformer: Literal["frozen", "fine-tuned"] | None = None

    @property
    def tables(self) -> list[str]:
        return ["words"] * (not self.transformer) + ["concepts"] * self.uses_concepts


@dataclass(frozen=True)
class Preset:
    description: str
    pretrained_words: bool
    learning_rate: float
    vector_learning_rate: float
    transformer: str
    transformer_learning_rate: float  # for fine-tuning its own weights
    head_learning_rate: float  # for the layers on a transformer
    vector_size: int = 100
    gru_size: int = 50
    batch_size: int = 32
    max_epochs: int = 30
    patience: int = 3
    dropout: float = 0.0
    word_dropout: float = 0.0
    label_smoothing: float = 0.0
    average_weights: bool = False
    concept_loss: float = 0.0
    balance_loss: float = 0.0
    window: int = 0  # a GRU trains on this many tokens of a longer document at a time
    word_vectors: str = ""  # word2vec-format files
    concept_vectors: str = ""


@dataclass(frozen=True)
class SourceInfo:
    title: str
    tagger: str  # "module:function", a modeling.tagging.documents.Tagger
    needs_file: bool = False
    variable: str = ""  # the environment variable that it needs
    remote: bool = False  # it sends the documents to another service


_ATTN, _KW_ATTN = "modeling.networks.attn:Attn", "modeling.networks.kw_attn:KwAttn"
GRU_MODELS = {
    "attn": ModelInfo("ATTN", _ATTN, uses_concepts=False),
    "concept-replace": ModelInfo("Concept-replace", "modeling.networks.attn:ConceptReplace"),
    "concept-concat": ModelInfo("Concept-concat", "modeling.networks.attn:ConceptConcat"),
    "attn-concat": ModelInfo("Attn-concat", "modeling.networks.attn:AttnConcat"),
    "attn-gating": ModelInfo("Attn-gating", "modeling.networks.attn:AttnGating"),
    "kw-attn": ModelInfo("KW-ATTN", _KW_ATTN, balances=True),
}
_BERTS = {
    "bert": ModelInfo("BERT", _ATTN, uses_concepts=False, transformer="frozen"),
    "kw-bert": ModelInfo("KW-BERT", _KW_ATTN, balances=True, transformer="frozen"),
}
MODELS: dict[str, ModelInfo] = {
    **GRU_MODELS,
    **{f"{n}-2l": replace(m, title=f"{m.title} 2L", levels=2) for n, m in GRU_MODELS.items()},
    **_BERTS,
    **{
        f"{name}-finetuned": replace(m, title=f"{m.title} fine-tuned", transformer="fine-tuned")
        for name, m in _BERTS.items()
    },
}
PAPER_MODELS = ("attn", "kw-attn")

SOURCES: dict[str, SourceInfo] = {
    "wordnet": SourceInfo("WordNet", "modeling.tagging.wordnet_tagger:tag_with_wordnet"),
    "table": SourceInfo(
        "A table of terms and concepts", "modeling.tagging.lexicon:tag_with_terms", needs_file=True
    ),
    "babelnet": SourceInfo(
        "Babelfy and BabelNet (online)",
        "modeling.tagging.babelnet:tag_with_babelnet",
        variable="STUDYPLATFORM_BABELNET_KEY",
        remote=True,
    ),
    "umls": SourceInfo(
        "UMLS semantic types", "modeling.tagging.umls:tag_with_umls", variable="STUDYPLATFORM_UMLS"
    ),
    "metamap": SourceInfo(
        "MetaMap or MetaMapLite, installed here",
        "modeling.tagging.metamap:tag_with_metamap",
        variable="STUDYPLATFORM_METAMAP",
    ),
    "metamap-output": SourceInfo(
        "MetaMap's or MetaMapLite's output",
        "modeling.tagging.lexicon:tag_with_terms",
        needs_file=True,
    ),
}

PRESETS: dict[str, Preset] = {
    "paper": Preset(
        "The paper's recipe: random word vectors and the plain likelihood.",
        pretrained_words=False,
        learning_rate=0.005,
        vector_learning_rate=0.005,
        transformer="bert-base-uncased",
        transformer_learning_rate=1e-6,
        head_learning_rate=0.002,
    ),
    "best": Preset(
        "Pretrained word vectors, dropout, long documents in parts, and a loss for the concepts.",
        pretrained_words=True,
        learning_rate=0.003,
        vector_learning_rate=0.001,
        transformer=DEFAULT_ENCODER,
        transformer_learning_rate=3e-5,
        head_learning_rate=0.002,
        vector_size=384,
        patience=1,  # averaged weights make the development loss smooth
        dropout=0.3,
        word_dropout=0.1,
        label_smoothing=0.03,
        average_weights=True,
        concept_loss=0.3,
        balance_loss=1.0,
        window=48,
    ),
}


def look_up(table: Mapping[str, Entry], name: str, what: str) -> Entry:
    """The entry of that name, or a refusal that lists the choices."""
    if name not in table:
        raise ModelingError(f"Unknown {what} {name!r}. Choose from: {', '.join(table)}.")
    return table[name]

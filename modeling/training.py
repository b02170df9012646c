"""Training one model on one split, with early stopping."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from math import ceil, inf

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import f1_score
from torch.nn.functional import cross_entropy

from modeling.catalog import DEFAULT_TAGGER, MODELS, Preset
from modeling.classifier import READING_BATCH, Classifier, entries, to_ids
from modeling.devices import cpu_threads
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.networks.base import Blueprint, Network, build_network
from modeling.networks.batch import UNKNOWN_WORD, Batch
from modeling.networks.optimizer import Learner
from modeling.progress import Progress, silent
from modeling.readings import Reading
from modeling.splits import Split
from modeling.tagging.documents import Document, tag
from modeling.vocabulary import Vocabulary

# A small corpus is passed over several times an epoch: a few steps show no progress to stop on.
_FEWEST_STEPS_PER_EPOCH = 20
_SMALLEST_GAIN = 0.002  # in development loss; less does not renew the patience
_TYPICAL_EPOCHS = 6  # for progress only


@dataclass(frozen=True)
class TaggedCorpus:
    documents: list[Document]
    labels: list[str]
    tagger: str
    encoder: SentenceEncoder

    @classmethod
    def of(cls, corpus: pd.DataFrame, progress: Progress = silent) -> "TaggedCorpus":
        encoder = SentenceEncoder()
        documents = tag(corpus["text"].tolist(), encoder=encoder, progress=progress)
        return cls(documents, corpus["label"].tolist(), DEFAULT_TAGGER, encoder)

    def documents_at(self, rows: np.ndarray) -> list[Document]:
        return [self.documents[row] for row in rows]

    def macro_f1(self, rows: np.ndarray, readings: Sequence[Reading]) -> float:
        true, predicted = [self.labels[row] for row in rows], [r.label for r in readings]
        return float(f1_score(true, predicted, average="macro", zero_division=0))


@dataclass(frozen=True)
class _Examples:
    ids: list[np.ndarray]
    classes: np.ndarray
    device: torch.device

    def batch(self, rows: np.ndarray) -> tuple[Batch, torch.Tensor]:
        labels = torch.from_numpy(self.classes[rows]).to(self.device)
        return Batch.of([self.ids[row] for row in rows], self.device), labels


def train(
    corpus: TaggedCorpus,
    split: Split,
    *,
    model: str,
    preset: Preset,
    seed: int,
    device: torch.device,
    progress: Progress = silent,
) -> Classifier:
    """The model of the epoch with the lowest development loss. The test rows are never read."""
    random = np.random.default_rng(seed)
    labels = sorted(set(corpus.labels))
    class_of = {label: number for number, label in enumerate(labels)}
    with cpu_threads(1):
        vocabularies, tables = _starting_vectors(corpus, split, model, preset, random)

    def examples(rows: np.ndarray) -> _Examples:
        ids = [to_ids(document, vocabularies) for document in corpus.documents_at(rows)]
        return _Examples(ids, np.array([class_of[corpus.labels[row]] for row in rows]), device)

    with cpu_threads(1), torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        blueprint = Blueprint(preset, len(labels), tables, tuned=device.type == "cpu")
        network = build_network(model, blueprint).to(device)
        _fit(network, examples(split.train), examples(split.development), random, progress)
    return Classifier(model, labels, network, vocabularies, corpus.tagger, corpus.encoder)


def _starting_vectors(
    corpus: TaggedCorpus, split: Split, model: str, preset: Preset, random: np.random.Generator
) -> tuple[dict[str, Vocabulary], dict[str, torch.Tensor]]:
    # A random vector that training never moves is noise, but a pretrained one is of use.
    seen = corpus.documents_at(np.concatenate([split.train, split.development]))
    vocabularies, tables = {}, {}
    for name in ("words", "concepts") if MODELS[model].uses_concepts else ("words",):
        if name == "words" and not preset.pretrained_words:
            words = entries(corpus.documents_at(split.train), name)
            vocabularies[name], table = Vocabulary.random(words, preset.vector_size, random)
        else:
            vocabularies[name], table = Vocabulary.pretrained(
                entries(seen, name), preset.vector_size, corpus.encoder
            )
        tables[name] = torch.from_numpy(table)
    return vocabularies, tables


def _fit(
    network: Network,
    training: _Examples,
    development: _Examples,
    random: np.random.Generator,
    progress: Progress,
) -> None:
    preset, learner = network.preset, Learner(network)
    batches = _endless_batches(len(training.ids), preset.batch_size, random)
    steps = max(_FEWEST_STEPS_PER_EPOCH, ceil(len(training.ids) / preset.batch_size))
    best_loss, best_weights, last_gain = inf, None, 0
    for epoch in range(preset.max_epochs):
        network.train()
        for step in range(steps):
            if step % _FEWEST_STEPS_PER_EPOCH == 0:
                progress(_expected_fraction(epoch + step / steps), f"epoch {epoch + 1}")
            batch, labels = training.batch(next(batches))
            if preset.word_dropout:
                dropped = (
                    torch.rand(batch.words.shape, device=training.device) < preset.word_dropout
                )
                batch.words.masked_fill_(dropped, UNKNOWN_WORD)
            learner.step(batch, labels)
        loss = _mean_loss(network, development)
        if loss < best_loss - _SMALLEST_GAIN:
            last_gain = epoch
        if loss < best_loss:
            best_loss, best_weights = loss, deepcopy(network.state_dict())
        if epoch - last_gain >= preset.patience:
            break
    if best_weights is None:
        raise ModelingError("Training diverged: its loss is not a number. Try another preset.")
    network.load_state_dict(best_weights)
    network.eval()


def _expected_fraction(epochs: float) -> float:
    """Linear for the length of a typical run, and then ever closer to 1."""
    return epochs / max(_TYPICAL_EPOCHS + 1, epochs + 1)


def _endless_batches(count: int, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(random.permutation(count), ceil(count / size))


@torch.no_grad()
def _mean_loss(network: Network, examples: _Examples) -> float:
    network.eval()
    count, total = len(examples.ids), 0.0
    for rows in np.array_split(np.arange(count), ceil(count / READING_BATCH)):
        batch, labels = examples.batch(rows)
        total += float(cross_entropy(network(batch).logits, labels, reduction="sum"))
    return total / count

"""Training one model on one split, with early stopping."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from math import ceil, inf

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import f1_score
from torch.nn.functional import cross_entropy, pad

from modeling.catalog import MODELS, Preset
from modeling.classifier import READING_BATCH, Classifier, entries, to_ids
from modeling.devices import cpu_threads, explaining_memory
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.networks.base import Blueprint, Network, build_network
from modeling.networks.batch import UNKNOWN_WORD, Batch
from modeling.networks.optimizer import Learner, WeightAverage
from modeling.progress import Progress, silent
from modeling.splits import Split
from modeling.tagging.babelnet import synset_ids
from modeling.tagging.documents import Document, Knowledge, tag
from modeling.vocabulary import Vocabulary
from modeling.word2vec import read_word2vec

# A small corpus is passed over several times an epoch: a few steps show no progress to stop on.
_FEWEST_STEPS_PER_EPOCH = 20
_SMALLEST_GAIN = 0.01  # in development loss; less does not renew the patience
_STEPS_PER_SNAPSHOT = 4
_TYPICAL_EPOCHS = 5  # for progress only


@dataclass(frozen=True)
class TaggedCorpus:
    documents: list[Document]
    labels: list[str]
    knowledge: Knowledge
    encoder: SentenceEncoder

    @classmethod
    def of(
        cls, corpus: pd.DataFrame, knowledge: Knowledge | None = None, progress: Progress = silent
    ) -> "TaggedCorpus":
        knowledge, encoder = knowledge or Knowledge(), SentenceEncoder()
        texts = corpus["text"].tolist()
        documents = tag(texts, knowledge=knowledge, encoder=encoder, progress=progress)
        return cls(documents, corpus["label"].tolist(), knowledge, encoder)

    def documents_at(self, rows: np.ndarray) -> list[Document]:
        return [self.documents[row] for row in rows]

    def macro_f1(self, rows: np.ndarray, predicted: Sequence[str]) -> float:
        true = [self.labels[row] for row in rows]
        return float(f1_score(true, predicted, average="macro", zero_division=0))


@dataclass(frozen=True)
class _Examples:
    documents: list[Document]
    ids: list[np.ndarray]
    classes: np.ndarray
    device: torch.device

    def batch(self, rows: np.ndarray) -> tuple[Batch, torch.Tensor]:
        labels = torch.from_numpy(self.classes[rows]).to(self.device)
        ids, sources = [self.ids[row] for row in rows], [self.documents[row] for row in rows]
        return Batch.of(ids, self.device, sources), labels

    def windows(self, size: int, random: np.random.Generator) -> "_Examples":
        """Each longer document cut into equal parts of at most `size` tokens, from a random start.

        Whole, a long document is learned by heart from a few of its words. In parts, every
        passage must predict the label.
        """
        rows, ids = [], []
        for row, whole in enumerate(self.ids):
            parts = ceil(whole.shape[1] / size) if size else 1
            if parts > 1:
                whole = np.roll(whole, random.integers(whole.shape[1]), axis=1)
            rows += [row] * parts
            ids += np.array_split(whole, parts, axis=1) if parts > 1 else [whole]
        return _Examples(
            [self.documents[row] for row in rows], ids, self.classes[rows], self.device
        )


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
    if MODELS[model].transformer:
        rate = preset.head_learning_rate
        preset = replace(preset, learning_rate=rate, word_dropout=0, window=0)
    labels = sorted(set(corpus.labels))
    class_of = {label: number for number, label in enumerate(labels)}
    with cpu_threads(1):
        vocabularies, tables = _starting_vectors(corpus, split, model, preset, random)

    def examples(rows: np.ndarray) -> _Examples:
        documents = corpus.documents_at(rows)
        classes = np.array([class_of[corpus.labels[row]] for row in rows])
        return _Examples(
            documents, [to_ids(d, vocabularies, model) for d in documents], classes, device
        )

    with explaining_memory(), torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        blueprint = Blueprint(
            MODELS[model], preset, len(labels), tables, tuned=device.type == "cpu"
        )
        network = build_network(blueprint).to(device)
        with network.threads():
            _fit(network, examples(split.train), examples(split.development), random, progress)
    return Classifier(model, labels, network, vocabularies, corpus.knowledge, corpus.encoder)


def _starting_vectors(
    corpus: TaggedCorpus, split: Split, model: str, preset: Preset, random: np.random.Generator
) -> tuple[dict[str, Vocabulary], dict[str, torch.Tensor]]:
    # A random vector that training never moves is noise, but a pretrained one is of use.
    seen = corpus.documents_at(np.concatenate([split.train, split.development]))
    vocabularies, tables = {}, {}
    for name in MODELS[model].tables:
        if path := preset.word_vectors if name == "words" else preset.concept_vectors:
            known = entries(seen, name)
            babelnet = name == "concepts" and corpus.knowledge.source == "babelnet"
            found = read_word2vec(path, known, aliases=synset_ids(known) if babelnet else {})
            vocabularies[name], table = Vocabulary.given(known, found, random)
        elif name == "words" and not preset.pretrained_words:
            words = entries(corpus.documents_at(split.train), name)
            vocabularies[name], table = Vocabulary.random(words, preset.vector_size, random)
        else:
            vocabularies[name], table = Vocabulary.pretrained(
                entries(seen, name), preset.vector_size, corpus.encoder
            )
        tables[name] = torch.from_numpy(table)
    if model.startswith("concept-replace"):  # one GRU reads both, and files can differ in width
        width = max(table.shape[1] for table in tables.values())
        for name, vocabulary in vocabularies.items():
            missing = width - tables[name].shape[1]
            tables[name] = pad(tables[name], (0, missing))
            if vocabulary.projection is not None:
                vocabulary.projection = np.pad(vocabulary.projection, ((0, 0), (0, missing)))
    return vocabularies, tables


def _fit(
    network: Network,
    training: _Examples,
    development: _Examples,
    random: np.random.Generator,
    progress: Progress,
) -> None:
    preset, learner = network.preset, Learner(network)
    best_loss, best_weights, last_gain = inf, None, 0
    for epoch in range(preset.max_epochs):
        network.train()
        passages = training.windows(preset.window, random)
        batches = _endless_batches(len(passages.ids), preset.batch_size, random)
        steps = max(_FEWEST_STEPS_PER_EPOCH, ceil(len(passages.ids) / preset.batch_size))
        average = WeightAverage(learner.layers if preset.average_weights else [])
        for step in range(steps):
            if step % _FEWEST_STEPS_PER_EPOCH == 0 or network.transformer:
                progress(_expected_fraction(epoch + step / steps), f"epoch {epoch + 1}")
            batch, labels = passages.batch(next(batches))
            if preset.word_dropout:
                dropped = (
                    torch.rand(batch.words.shape, device=training.device) < preset.word_dropout
                )
                batch.words.masked_fill_(dropped, UNKNOWN_WORD)
            learner.step(batch, labels)
            if step % _STEPS_PER_SNAPSHOT == 0:
                average.add()
        with average.in_place():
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

"""A trained model: it reads documents, and can be saved and loaded."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from modeling.catalog import MODELS, Preset, look_up
from modeling.devices import choose_device, explaining_memory
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.model_folder import UNLOADABLE, read_model, write_model
from modeling.networks.base import Blueprint, Network, Output, build_network
from modeling.networks.batch import Batch
from modeling.readings import Reading, Token
from modeling.tagging.documents import Document, Knowledge, tag
from modeling.vocabulary import Vocabulary

READING_BATCH = 64


@dataclass(frozen=True)
class Classifier:
    model: str
    labels: list[str]
    network: Network
    vocabularies: dict[str, Vocabulary]  # "words" and "concepts", as far as the model has them
    knowledge: Knowledge
    encoder: SentenceEncoder

    def predict(self, texts: Sequence[str]) -> list[Reading]:
        """Tag and read new texts."""
        if isinstance(texts, str):
            raise ModelingError("predict takes a list of texts. Put a single text in a list.")
        return self.read(tag(texts, knowledge=self.knowledge, encoder=self.encoder))

    def read(self, documents: Sequence[Document]) -> list[Reading]:
        """Read documents that are already tagged."""
        with self._outputs(documents) as outputs:
            return [reading for each in outputs for reading in self._readings(*each)]

    def probabilities(self, documents: Sequence[Document]) -> np.ndarray:
        """(documents, labels)."""
        with self._outputs(documents) as outputs:
            return torch.cat([output.logits.softmax(dim=1) for _, output in outputs]).cpu().numpy()

    @contextmanager
    def _outputs(self, documents: Sequence[Document]) -> Iterator[Iterator[tuple[Batch, Output]]]:
        device = next(self.network.parameters()).device
        self.network.eval()
        with ExitStack() as stack, torch.no_grad(), explaining_memory():
            vocabularies = {}
            for name, known in self.vocabularies.items():
                vocabularies[name], rows = known.with_unseen(entries(documents, name), self.encoder)
                if rows is not None:
                    stack.enter_context(self.network.table(name).extended(torch.from_numpy(rows)))
            stack.enter_context(self.network.threads())
            starts = range(0, len(documents), READING_BATCH)
            chunks = (documents[start : start + READING_BATCH] for start in starts)
            batches = (
                Batch.of([to_ids(d, vocabularies, self.model) for d in c], device, c)
                for c in chunks
            )
            yield ((batch, self.network(batch)) for batch in batches)

    def _readings(self, batch: Batch, output: Output) -> list[Reading]:
        probabilities, classes = output.logits.softmax(dim=1).max(dim=1)
        weights = torch.stack([output.attention, output.balance], dim=1).tolist()
        uses_concepts = "concepts" in self.vocabularies
        readings = []
        for row, document in enumerate(batch.sources):
            first, end = batch.documents.bounds[row : row + 2]
            tokens = tuple(
                Token(document.text[a:b], a, b, concept if uses_concepts else None, *map(_short, w))
                for (a, b, concept), w in zip(document.spans, weights[first:end], strict=False)
            )
            label = self.labels[int(classes[row])]
            readings.append(Reading(label, _short(float(probabilities[row])), tokens))
        return readings

    def save(self, folder: Path | str) -> None:
        tensors = dict(self.network.state_dict())
        for name, vocabulary in self.vocabularies.items():
            if vocabulary.projection is not None:
                tensors[f"projection.{name}"] = torch.tensor(vocabulary.projection)
        settings = {
            "model": self.model,
            "preset": asdict(self.network.preset),
            "labels": self.labels,
            "knowledge": {"source": self.knowledge.source, "terms": self.knowledge.terms},
            "encoder": self.encoder.name,
            "vocabularies": {name: list(known.ids) for name, known in self.vocabularies.items()},
        }
        write_model(Path(folder), settings, tensors)

    @classmethod
    def load(cls, folder: Path | str, *, device: str = "auto") -> "Classifier":
        folder, target = Path(folder), choose_device(device)
        try:
            settings, tensors = read_model(folder)
            vocabularies, tables = {}, {}
            for name, known in settings["vocabularies"].items():
                projection = tensors.pop(f"projection.{name}", None)
                vocabularies[name] = Vocabulary(
                    known, None if projection is None else projection.numpy()
                )
                tables[name] = tensors[f"tables.{name}.W_e.weight"]
            model, labels, preset = settings["model"], settings["labels"], settings["preset"]
            preset.pop("balance_penalty", None)  # in older folders; it bore on training only
            info, tuned = look_up(MODELS, model, "model"), target.type == "cpu"
            network = build_network(Blueprint(info, Preset(**preset), len(labels), tables, tuned))
            network.load_state_dict(tensors)
            knowledge = Knowledge(**settings["knowledge"])
            encoder = SentenceEncoder(settings["encoder"])
        except UNLOADABLE as error:
            raise ModelingError(
                f"{folder} holds no model that can be loaded ({error}). "
                "Give the folder of one fold, such as kw-attn/fold-0, or train again."
            ) from error
        return cls(model, labels, network.to(target), vocabularies, knowledge, encoder)


def entries(documents: Sequence[Document], name: str) -> list[str]:
    """The distinct "words" or "concepts" of the documents, in order of appearance."""
    found = (entry for document in documents for entry in getattr(document, name))
    return [entry for entry in dict.fromkeys(found) if entry is not None]


def to_ids(document: Document, vocabularies: dict[str, Vocabulary], model: str) -> np.ndarray:
    """Word ids, concept ids and sentence numbers. A text without words is one unknown word."""
    ids = np.zeros((3, max(1, len(document.spans))), dtype=np.int32)
    if MODELS[model].levels == 2:
        ids[2] = document.sentence_numbers or 0
    for row, name in enumerate(("words", "concepts")):
        if name in vocabularies and document.spans:
            known = vocabularies[name].ids
            ids[row] = [known.get(entry, 0) for entry in getattr(document, name)]
    return ids


def _short(number: float) -> float:
    """Significant digits, not decimals: stored readings shrink, and a tiny p stays above 0."""
    return float(f"{number:.5g}")

"""Ids and starting vectors for words, or for concepts."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from modeling.encoder import SentenceEncoder

_VECTOR_SPREAD = 0.5  # the standard deviation of a pretrained table's numbers
_RANDOM_SPREAD = 0.1


class Vocabulary:
    """Entries have ids from 1. Id 0 is an unknown word, or no concept.

    With a `projection`, vectors are the sentence encoder's, reduced by PCA. Its last row is the
    offset. Such a vocabulary can also give a vector to an entry that training never met.
    """

    def __init__(self, entries: Iterable[str], projection: np.ndarray | None = None) -> None:
        self.ids = {entry: number for number, entry in enumerate(entries, start=1)}
        self.projection = projection

    @classmethod
    def random(
        cls, entries: Sequence[str], size: int, random: np.random.Generator
    ) -> tuple["Vocabulary", np.ndarray]:
        """A vocabulary and its table, at random."""
        vectors = random.normal(0, _RANDOM_SPREAD, (len(entries), size))
        return cls(entries), _table(vectors)

    @classmethod
    def given(
        cls, entries: Sequence[str], vectors: Mapping[str, np.ndarray], random: np.random.Generator
    ) -> tuple["Vocabulary", np.ndarray]:
        """A vocabulary and its table, from a file's vectors. Entries that it lacks are random."""
        found = np.stack(list(vectors.values()))
        table = random.normal(0, _RANDOM_SPREAD, (len(entries), found.shape[1]))
        scale = _VECTOR_SPREAD / max(np.sqrt(np.square(found).mean()), 1e-9)
        for row, entry in enumerate(entries):
            if entry in vectors:
                table[row] = scale * vectors[entry]
        return cls(entries), _table(table)

    @classmethod
    def pretrained(
        cls, entries: Sequence[str], size: int, encoder: SentenceEncoder
    ) -> tuple["Vocabulary", np.ndarray]:
        """A vocabulary and its table, with the PCA fitted to these entries alone."""
        encoded = encoder.encode([spelled_out(entry) for entry in entries])
        if len(entries) < 2:
            return cls(entries), _table(np.zeros((len(entries), size)))
        mean = encoded.mean(axis=0)
        encoded -= mean
        variances, axes = np.linalg.eigh((encoded.T @ encoded).astype(float) / len(entries))
        variances, axes = variances[::-1][:size], axes[:, ::-1][:, :size]
        axes = axes * _VECTOR_SPREAD / np.sqrt(max(variances.mean(), 1e-6))
        axes = np.pad(axes, ((0, 0), (0, size - axes.shape[1]))).astype(np.float32)
        return cls(entries, np.vstack([axes, -mean @ axes])), _table(encoded @ axes)

    def with_unseen(
        self, entries: Iterable[str], encoder: SentenceEncoder
    ) -> tuple["Vocabulary", np.ndarray | None]:
        """A vocabulary that also has these entries where it can, and the rows to add for them."""
        unseen = [entry for entry in dict.fromkeys(entries) if entry not in self.ids]
        if self.projection is None or not unseen:
            return self, None
        encoded = encoder.encode([spelled_out(entry) for entry in unseen])
        vectors = encoded @ self.projection[:-1] + self.projection[-1]
        return Vocabulary([*self.ids, *unseen], self.projection), vectors


def spelled_out(entry: str) -> str:
    """The text that the encoder is given for a word or concept."""
    return entry.replace("_", " ")


def _table(vectors: np.ndarray) -> np.ndarray:
    return np.pad(vectors, ((1, 0), (0, 0))).astype(np.float32)

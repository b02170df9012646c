"""What every annotator does. It learns from training posts' outcomes, never from concept labels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from modeling.encoder import SentenceEncoder
from modeling.ksat.scheme import Scheme

Post = list[str]
"""Its sentences."""


@dataclass(frozen=True)
class Annotation:
    links: np.ndarray  # (sentences, concepts): whether the sentence shows the concept
    cosines: np.ndarray  # (fragments, concepts): what was held against the thresholds
    evidence: np.ndarray  # (concepts,): the closest sentence, among the linked ones if any are

    @property
    def present(self) -> list[bool]:
        return [any(column) for column in self.links.T]


class Annotator(ABC):
    name: ClassVar[str]

    @staticmethod
    @abstractmethod
    def fragments(post: Post) -> list[str]:
        """Every text of the post that fitting may embed."""

    @classmethod
    @abstractmethod
    def fit(
        cls, scheme: Scheme, posts: Sequence[Post], outcomes: np.ndarray, encoder: SentenceEncoder
    ) -> Self: ...

    @abstractmethod
    def annotate(self, posts: Sequence[Post], encoder: SentenceEncoder) -> list[Annotation]: ...

    def features(self, sentences: Sequence[str], encoder: SentenceEncoder) -> np.ndarray:
        """(sentences, features): what a network reads of a sentence, beside its vector."""
        return np.zeros((len(sentences), 0))

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """As JSON, for a run's result and a saved model. It has the concepts' `thresholds`."""

    def arrays(self) -> dict[str, np.ndarray]:
        """What a saved model must keep besides."""
        return {}

    @classmethod
    @abstractmethod
    def restore(
        cls, scheme: Scheme, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> Self: ...


def by_post(rows: np.ndarray, fragments: Sequence[Sequence[object]]) -> list[np.ndarray]:
    """Part the rows of all posts' fragments."""
    return np.split(rows, np.cumsum([len(each) for each in fragments])[:-1])

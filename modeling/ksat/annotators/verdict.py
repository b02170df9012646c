"""A clause shows a concept when it has the concept's subject, and its verdict.

A cosine alone follows the subject, so it takes "friendly waiter" for bad service. Here the verdict
is learned from the outcomes, and the subject is compared with the verdict taken out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from modeling.encoder import SentenceEncoder
from modeling.ksat.annotators.base import Annotation, Annotator, Post, by_post
from modeling.ksat.scheme import Scheme
from modeling.ksat.sentences import clauses_of

# Few directions keep the broad subjects, so that "lobster" lies near "food".
_SUBJECT_DIRECTIONS = 12
_SUBJECT_THRESHOLD = 0.3
_VERDICT_THRESHOLD = 0.2  # standard deviations of the outcome, from its mean
_OPPOSITES_COSINE = 0.5
_RIDGE_PENALTY = 4
_FEATURE_SCALE = 0.15  # against a sentence vector of length 1
# Word pairs catch "not good", which embeddings blur. Hashing them keeps the texts out of the model.
_WORDS = HashingVectorizer(ngram_range=(1, 2), n_features=2**17, alternate_sign=False, binary=True)


@dataclass(frozen=True)
class VerdictAnnotator(Annotator):
    name = "verdict"

    verdict_weights: np.ndarray  # (width + hashed words,)
    verdict_intercept: np.ndarray  # (1,)
    centre: np.ndarray  # (width,)
    directions: np.ndarray  # (width, subject directions), all at right angles to the verdict
    subjects: np.ndarray  # (concepts, subject directions), unit rows
    sides: np.ndarray  # (concepts,): `Scheme.side`
    thresholds: np.ndarray  # (concepts, 2): of the subject and of the verdict

    @staticmethod
    def fragments(post: Post) -> list[str]:
        return [clause for sentence in post for clause in clauses_of(sentence)]

    @classmethod
    def fit(
        cls, scheme: Scheme, posts: Sequence[Post], outcomes: np.ndarray, encoder: SentenceEncoder
    ) -> Self:
        clauses = [cls.fragments(post) for post in posts]
        texts = [clause for each in clauses for clause in each]
        vectors, words = encoder.encode(texts), _WORDS.transform(texts)
        # A post's outcome is modelled as the mean of its clauses' verdicts.
        counts = np.array([len(each) for each in clauses])
        owners = np.repeat(np.arange(len(posts)), counts)
        means = sparse.csr_array((1 / counts[owners], (owners, np.arange(len(texts)))))
        standard = (outcomes - outcomes.mean()) / outcomes.std()
        ridge = Ridge(_RIDGE_PENALTY, tol=1e-3).fit(
            sparse.hstack([means @ vectors, means @ words]), standard
        )
        verdicts = _verdicts(ridge.coef_, ridge.intercept_, vectors, words)

        _, distinct = np.unique(np.array(texts, dtype=object), return_index=True)
        centre = vectors[distinct].mean(axis=0)
        centred = vectors[distinct] - centre
        axis = normalize([verdicts[distinct] @ centred])  # (1, width)
        neutral = centred - centred @ axis.T @ axis
        directions = np.linalg.eigh(neutral.T @ neutral)[1][:, -_SUBJECT_DIRECTIONS:]
        directions -= axis.T @ (axis @ directions)
        subjects = normalize((_concept_vectors(scheme, encoder) - centre) @ directions)
        count = len(scheme.concepts)
        return cls(
            ridge.coef_,
            np.array([ridge.intercept_]),
            centre,
            directions,
            subjects,
            np.array([scheme.side(concept) for concept in range(count)]),
            np.tile([_SUBJECT_THRESHOLD, _VERDICT_THRESHOLD], (count, 1)),
        )

    def annotate(self, posts: Sequence[Post], encoder: SentenceEncoder) -> list[Annotation]:
        placed = [
            [(number, clause) for number, text in enumerate(post) for clause in clauses_of(text)]
            for post in posts
        ]
        vectors, verdicts = self._read([clause for each in placed for _, clause in each], encoder)
        cosines = normalize((vectors - self.centre) @ self.directions) @ self.subjects.T
        # A concept that leads neither way needs no verdict.
        agrees = (verdicts[:, None] * self.sides >= self.thresholds[:, 1]) | (self.sides == 0)
        annotations = []
        for each, subject, agreed in zip(
            placed, by_post(cosines, placed), by_post(agrees, placed), strict=True
        ):
            sentences = np.array([number for number, _ in each])
            found = agreed & (subject >= self.thresholds[:, 0])
            links = np.zeros((sentences[-1] + 1, len(self.sides)), dtype=bool)
            np.logical_or.at(links, sentences, found)
            evidence = sentences[(subject + 2 * found).argmax(axis=0)]
            annotations.append(Annotation(links, np.where(agreed, subject, -1), evidence))
        return annotations

    def features(self, sentences: Sequence[str], encoder: SentenceEncoder) -> np.ndarray:
        """The lowest, the mean and the highest verdict among a sentence's clauses."""
        clauses = [clauses_of(sentence) for sentence in sentences]
        _, verdicts = self._read([clause for each in clauses for clause in each], encoder)
        found = [(each.min(), each.mean(), each.max()) for each in by_post(verdicts, clauses)]
        return _FEATURE_SCALE * np.array(found)

    def _read(self, clauses: list[str], encoder: SentenceEncoder) -> tuple[np.ndarray, np.ndarray]:
        """Their vectors and their verdicts."""
        vectors, words = encoder.encode(clauses), _WORDS.transform(clauses)
        return vectors, _verdicts(self.verdict_weights, self.verdict_intercept, vectors, words)

    def settings(self) -> dict[str, Any]:
        return {"fragment_size": 1, "thresholds": self.thresholds[:, 0].tolist()}

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(
        cls, scheme: Scheme, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> Self:
        return cls(**arrays)


def has_opposites(scheme: Scheme, encoder: SentenceEncoder) -> bool:
    """Whether two concepts are worded alike, and yet lead opposite ways."""
    vectors = normalize(_concept_vectors(scheme, encoder))
    sides = [scheme.side(concept) for concept in range(len(scheme.concepts))]
    return bool(((vectors @ vectors.T >= _OPPOSITES_COSINE) & (np.outer(sides, sides) < 0)).any())


def _concept_vectors(scheme: Scheme, encoder: SentenceEncoder) -> np.ndarray:
    names = encoder.encode([concept.name for concept in scheme.concepts])
    return (names + encoder.encode([concept.description for concept in scheme.concepts])) / 2


def _verdicts(
    weights: np.ndarray, intercept: np.ndarray, vectors: np.ndarray, words: sparse.csr_matrix
) -> np.ndarray:
    width = vectors.shape[1]
    return vectors @ weights[:width] + words @ weights[width:] + intercept

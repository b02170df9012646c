"""The paper's Appendix A: a fragment shows a concept when their cosine reaches a threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from modeling.encoder import SentenceEncoder
from modeling.ksat.annotators.base import Annotation, Annotator, Post, by_post
from modeling.ksat.scheme import Scheme
from modeling.ksat.sentences import fragments_of

FRAGMENT_SIZES = (1, 2, 3)
THRESHOLDS = np.linspace(-1, 1, 41).round(2)
_SEARCHED_TOGETHER = 3


@dataclass(frozen=True)
class CosineAnnotator(Annotator):
    name = "cosine"

    scheme: Scheme
    size: int
    thresholds: np.ndarray  # (concepts,)

    @staticmethod
    def fragments(post: Post) -> list[str]:
        return [text for size in FRAGMENT_SIZES for text in fragments_of(post, size)]

    @classmethod
    def fit(
        cls, scheme: Scheme, posts: Sequence[Post], outcomes: np.ndarray, encoder: SentenceEncoder
    ) -> Self:
        peaks = {
            size: np.array([post.max(axis=0) for post in _cosines(posts, size, scheme, encoder)])
            for size in FRAGMENT_SIZES
        }
        return cls.likeliest(scheme, peaks, outcomes)

    @classmethod
    def likeliest(cls, scheme: Scheme, peaks: dict[int, np.ndarray], outcomes: np.ndarray) -> Self:
        """`peaks` has, by fragment size, the highest cosines as (posts, concepts)."""
        found = [(*_search(scheme, each, outcomes), size) for size, each in peaks.items()]
        _, thresholds, size = max(found, key=lambda each: round(each[0], 6))
        return cls(scheme, size, thresholds)

    def annotate(self, posts: Sequence[Post], encoder: SentenceEncoder) -> list[Annotation]:
        annotations = []
        both = (_cosines(posts, size, self.scheme, encoder) for size in (self.size, 1))
        for cosines, alone in zip(*both, strict=True):
            links = self.links(cosines, len(alone))
            annotations.append(Annotation(links, cosines, (alone + 2 * links).argmax(axis=0)))
        return annotations

    def links(self, cosines: np.ndarray, sentences: int) -> np.ndarray:
        """Eq. 5, as (sentences, concepts): a sentence has the concepts of its fragments."""
        links = np.zeros((sentences, len(self.thresholds)), dtype=bool)
        for start, present in enumerate(cosines >= self.thresholds):
            links[start : start + self.size] |= present
        return links

    def settings(self) -> dict[str, Any]:
        return {"fragment_size": self.size, "thresholds": self.thresholds.tolist()}

    @classmethod
    def restore(
        cls, scheme: Scheme, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> Self:
        return cls(scheme, settings["fragment_size"], np.array(settings["thresholds"]))


def _cosines(
    posts: Sequence[Post], size: int, scheme: Scheme, encoder: SentenceEncoder
) -> list[np.ndarray]:
    """Each post's (fragments, concepts)."""
    fragments = [fragments_of(post, size) for post in posts]
    concepts = encoder.encode([concept.description for concept in scheme.concepts])
    vectors = encoder.encode([text for post in fragments for text in post])
    return by_post((vectors @ concepts.T).astype(float), fragments)


def _search(scheme: Scheme, peaks: np.ndarray, outcomes: np.ndarray) -> tuple[float, np.ndarray]:
    """The whole grid of three concepts at a time, in turn, until no three can be bettered."""
    reached = np.searchsorted(THRESHOLDS, peaks, side="right")  # present if step < reached
    steps = np.median(reached, axis=0).astype(int).clip(max=len(THRESHOLDS) - 1)
    count = len(scheme.concepts)
    width = min(count, _SEARCHED_TOGETHER)
    blocks = sorted({tuple(sorted((i + j) % count for j in range(width))) for i in range(count)})
    best, improved = -np.inf, True
    while improved:
        improved = False
        for block in blocks:
            grid = _log_likelihoods(scheme, reached, outcomes, steps, block)
            if grid.max() > best + 1e-6:
                # Among equals, the middle leaves the widest margin.
                ties = np.argwhere(grid > grid.max() - 1e-9)
                steps[list(block)] = ties[np.abs(ties - ties.mean(axis=0)).sum(axis=1).argmin()]
                best, improved = float(grid.max()), len(blocks) > 1
    return best, THRESHOLDS[steps]


def _log_likelihoods(
    scheme: Scheme,
    reached: np.ndarray,
    outcomes: np.ndarray,
    steps: np.ndarray,
    block: tuple[int, ...],
) -> np.ndarray:
    """An axis for each of the block's concepts. Running sums of a histogram count every leaf."""
    total = np.zeros((len(THRESHOLDS),) * len(block))
    for leaf in scheme.leaves:
        path = dict(leaf.path)
        rows = np.ones(len(outcomes), dtype=bool)
        for concept in path.keys() - set(block):
            rows &= (steps[concept] < reached[:, concept]) == path[concept]
        asked = [concept for concept in block if concept in path]
        counts = np.zeros((len(THRESHOLDS) + 1,) * len(asked) + (len(scheme.outcomes),))
        np.add.at(counts, (*reached[rows][:, asked].T, outcomes[rows]), 1)
        for axis, concept in enumerate(asked):
            absent = np.delete(counts.cumsum(axis), -1, axis)
            counts = counts.sum(axis, keepdims=True) - absent if path[concept] else absent
        sizes = counts.sum(axis=-1)
        likelihood = xlogy(counts, counts).sum(axis=-1) - xlogy(sizes, sizes)
        total += likelihood.reshape([len(THRESHOLDS) if each in path else 1 for each in block])
    return total

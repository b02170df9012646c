"""Appendix A: which concepts a post shows, and the tree as a classifier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from modeling.encoder import SentenceEncoder
from modeling.ksat.scheme import Scheme
from modeling.ksat.sentences import fragments_of
from modeling.progress import Progress, silent

FRAGMENT_SIZES = (1, 2, 3)
THRESHOLDS = np.linspace(-1, 1, 41).round(2)
_SEARCHED_TOGETHER = 3

Cosines = dict[int, list[np.ndarray]]
"""By fragment size, each post's (fragments, concepts) cosines."""


def cosines_of(
    posts: Sequence[list[str]],
    scheme: Scheme,
    encoder: SentenceEncoder,
    progress: Progress = silent,
    sizes: Iterable[int] = FRAGMENT_SIZES,
) -> Cosines:
    """Each distinct fragment is embedded once, whatever the thresholds and folds."""
    fragments = {size: [fragments_of(post, size) for post in posts] for size in sizes}
    distinct = list({text: None for each in fragments.values() for post in each for text in post})
    concepts = encoder.encode([concept.description for concept in scheme.concepts])
    table = dict(zip(distinct, encoder.encode(distinct, progress) @ concepts.T, strict=True))
    return {
        size: [np.array([table[text] for text in post], dtype=float) for post in each]
        for size, each in fragments.items()
    }


@dataclass(frozen=True)
class Annotator:
    scheme: Scheme
    size: int
    thresholds: np.ndarray  # (concepts,)
    leaf_probabilities: np.ndarray  # (leaves, outcomes)

    def links(self, cosines: np.ndarray, sentences: int) -> np.ndarray:
        """Eq. 5, as (sentences, concepts): a sentence has the concepts of its fragments."""
        links = np.zeros((sentences, len(self.thresholds)), dtype=bool)
        for start, present in enumerate(cosines >= self.thresholds):
            links[start : start + self.size] |= present
        return links

    def probabilities(self, links: np.ndarray) -> np.ndarray:
        """Eq. 4: the label frequencies of the leaf that a post reaches."""
        return self.leaf_probabilities[self.scheme.leaf_of([any(column) for column in links.T])]


def fit_annotator(
    scheme: Scheme, cosines: Cosines, outcomes: np.ndarray, rows: np.ndarray
) -> Annotator:
    """The thresholds and fragment size under which the labels of `rows` are likeliest."""
    found = []
    for size, posts in cosines.items():
        peaks = np.array([posts[row].max(axis=0) for row in rows])
        found.append((*_search(scheme, peaks, outcomes[rows]), size, peaks))
    _, thresholds, size, peaks = max(found, key=lambda each: round(each[0], 6))
    # One count is added everywhere, so that no outcome is impossible. Half a count more lets the
    # scheme's own outcome win a tie, as at a leaf that training never reached.
    counts = np.ones((len(scheme.leaves), len(scheme.outcomes)))
    counts[np.arange(len(counts)), [leaf.outcome for leaf in scheme.leaves]] += 0.5
    leaves = [scheme.leaf_of(present) for present in (peaks >= thresholds).tolist()]
    np.add.at(counts, (leaves, outcomes[rows]), 1)
    return Annotator(scheme, size, thresholds, counts / counts.sum(axis=1, keepdims=True))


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

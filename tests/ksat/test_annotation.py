from collections import Counter
from itertools import product
from math import log

import numpy as np
import pytest

from modeling.ksat.annotation import THRESHOLDS, Annotator, cosines_of, fit_annotator
from modeling.ksat.scheme import load_scheme, parse_scheme
from tests.ksat.reviews import SCHEME

CAFES = parse_scheme(SCHEME)


def log_likelihood(scheme, peaks, outcomes, thresholds):
    leaves = [scheme.leaf_of(row) for row in (peaks >= thresholds).tolist()]
    sizes, cells = Counter(leaves), Counter(zip(leaves, outcomes, strict=True))
    return sum(count * log(count / sizes[leaf]) for (leaf, _), count in cells.items())


def test_the_search_equals_trying_every_pair_of_thresholds():
    random = np.random.default_rng(0)
    peaks, outcomes = random.uniform(-1, 1, (40, 2)).round(1), random.integers(3, size=40)
    found = fit_annotator(CAFES, {1: list(peaks[:, None])}, outcomes, np.arange(40))
    best = max(log_likelihood(CAFES, peaks, outcomes, t) for t in product(THRESHOLDS, repeat=2))
    assert log_likelihood(CAFES, peaks, outcomes, found.thresholds) == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "planted"), [("cssrs", [0.3, 0.5, 0.3]), ("restaurants", [0.5, 0.2, 0.4, 0.35])]
)
def test_planted_thresholds_and_size_are_found_from_training_rows_alone(name, planted):
    scheme, random = load_scheme(name), np.random.default_rng(0)
    noise, peaks = random.uniform(0, 0.8, (2, 2000, len(planted)))
    truth = np.array([scheme.leaves[scheme.leaf_of(row)].outcome for row in peaks >= planted])
    outcomes = np.concatenate([truth[:600], np.zeros(1400, dtype=int)])
    cosines = {1: list(noise[:, None]), 2: list(peaks[:, None])}
    found = fit_annotator(scheme, cosines, outcomes, np.arange(600))
    assert (found.size, found.thresholds.tolist()) == (2, planted)
    predicted = [found.probabilities(found.links(post, 1)).argmax() for post in cosines[2]]
    assert predicted == truth.tolist()


def test_a_fragment_links_all_its_sentences():
    annotator = Annotator(CAFES, 2, np.array([0.3, 0.5]), np.empty(0))
    links = annotator.links(np.array([[0.3, 0.49], [0.1, 0.2], [0.2, 0.9]]), 4)
    assert links.tolist() == [[True, False], [True, False], [False, True], [False, True]]


def test_each_fragment_is_embedded_once():
    seen = []

    class Encoder:
        def encode(self, texts, progress=None):
            seen.extend(texts)
            return np.ones((len(texts), 1))

    cosines = cosines_of([["A.", "B.", "A."], ["B."]], CAFES, Encoder())
    assert sorted(seen[2:]) == ["A.", "A. B.", "A. B. A.", "B.", "B. A."]
    assert [[len(post) for post in cosines[size]] for size in (1, 2, 3)] == [[3, 1], [2, 1], [1, 1]]

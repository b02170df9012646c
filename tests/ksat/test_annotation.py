from collections import Counter
from itertools import product
from math import log

import numpy as np
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from modeling.ksat.annotators import CosineAnnotator, VerdictAnnotator, choose_annotator
from modeling.ksat.annotators.cosine import THRESHOLDS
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
    found = CosineAnnotator.likeliest(CAFES, {1: peaks}, outcomes)
    best = max(log_likelihood(CAFES, peaks, outcomes, t) for t in product(THRESHOLDS, repeat=2))
    assert log_likelihood(CAFES, peaks, outcomes, found.thresholds) == pytest.approx(best)


@pytest.mark.parametrize(
    ("name", "planted"), [("cssrs", [0.3, 0.5, 0.3]), ("restaurants", [0.5, 0.2, 0.4, 0.35])]
)
def test_planted_thresholds_and_size_are_found(name, planted):
    scheme, random = load_scheme(name), np.random.default_rng(0)
    noise, peaks = random.uniform(0, 0.8, (2, 600, len(planted)))
    truth = np.array([scheme.leaves[scheme.leaf_of(row)].outcome for row in peaks >= planted])
    found = CosineAnnotator.likeliest(scheme, {1: noise, 2: peaks}, truth)
    assert (found.size, found.thresholds.tolist()) == (2, planted)


def test_a_fragment_links_all_its_sentences():
    annotator = CosineAnnotator(CAFES, 2, np.array([0.3, 0.5]))
    links = annotator.links(np.array([[0.3, 0.49], [0.1, 0.2], [0.2, 0.9]]), 4)
    assert links.tolist() == [[True, False], [True, False], [False, True], [False, True]]


class SubjectEncoder:
    """Like a real encoder, it sees a text's subject far better than its verdict."""

    def encode(self, texts):
        subjects = [
            [word in text.lower() for word in ("food", "service", "music")] for text in texts
        ]
        words = HashingVectorizer(n_features=61).transform(texts).toarray()
        vectors = np.hstack([subjects, 0.3 * words])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_the_verdict_is_learned_from_outcomes_and_kept_to_its_clause():
    scheme, encoder = load_scheme("restaurants"), SubjectEncoder()
    assert choose_annotator("auto", scheme, encoder) is VerdictAnnotator
    assert choose_annotator("auto", CAFES, encoder) is CosineAnnotator
    worth = {"awful": -1, "there": 0, "lovely": 1}
    verdicts = list(product(worth, repeat=3)) * 3
    posts = [[f"Food was {a}.", f"Service was {b}.", f"Music was {c}."] for a, b, c in verdicts]
    stars = np.array([2 + sum(map(worth.get, each)) for each in verdicts]).clip(0, 4)
    annotator = VerdictAnnotator.fit(scheme, posts, stars, encoder)
    post = ["Music was awful.", "Food was there.", "Food was awful but service was lovely."]
    [found] = annotator.annotate([post], encoder)
    assert found.links.tolist() == [[False] * 4, [False] * 4, [True, False, False, True]]
    assert found.evidence[[0, 3]].tolist() == [2, 2]

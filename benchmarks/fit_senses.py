"""Fits the weights in modeling/tagging/senses.py to the nouns of Senseval-2, and prints them.

FOLDER is that of benchmarks.word_senses. Each term counts twice: in its whole text, and in its
sentence alone, since many corpora are of short texts.
"""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from benchmarks.sense_tests import DEVELOPMENT, read_passages, run_on_folder
from modeling.encoder import SentenceEncoder
from modeling.progress import silent
from modeling.tagging.senses import WEIGHTS, SenseChooser, with_repetition
from modeling.wordnet import load_wordnet

RIDGE = 0.05


def fit(folder: Path) -> dict[str, Any]:
    wordnet = load_wordnet()
    passages = [
        passage
        for unit in ("text", "sentence")
        for passage in read_passages(folder, wordnet, unit)
        if passage.development
    ]
    if not passages:
        raise ValueError(f"it has no nouns from {DEVELOPMENT}")
    parsed = [(passage.words, passage.terms) for passage in passages]
    chooser = SenseChooser(wordnet, SentenceEncoder(), parsed, silent)
    features = [chooser.features(*each) for each in parsed]
    right = [
        np.array([sense in gold for sense in term.key[1]])
        for passage in passages
        for term, gold in zip(passage.terms, passage.gold, strict=True)
    ]
    weights = conditional_logit([rows for each in features for rows in each], right)

    def loss_with(repetition: float) -> float:
        found = [
            probabilities
            for passage, each in zip(passages, features, strict=True)
            for probabilities in with_repetition(
                passage.terms, [rows @ weights for rows in each], repetition
            )
        ]
        return -sum(np.log(p @ gold) for p, gold in zip(found, right, strict=True) if gold.any())

    repetition = minimize_scalar(loss_with, bounds=(0, 10), options={"xatol": 0.01}).x
    return {
        "WEIGHTS": dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True)),
        "REPETITION_WEIGHT": round(float(repetition), 1),
    }


def conditional_logit(features: list[np.ndarray], right: list[np.ndarray]) -> np.ndarray:
    """The weights under which a softmax over each term's rows best picks a right one."""
    usable = [(rows, gold) for rows, gold in zip(features, right, strict=True) if gold.any()]
    x, y = (np.concatenate(column) for column in zip(*usable, strict=True))
    term = np.repeat(np.arange(len(usable)), [len(gold) for _, gold in usable])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(x @ weights)
        every, good = np.bincount(term, odds), np.bincount(term, odds * y)
        loss = np.log(every / good).sum() + RIDGE * weights @ weights
        return loss, (odds / every[term] - odds * y / good[term]) @ x + 2 * RIDGE * weights

    return minimize(loss_and_gradient, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x


if __name__ == "__main__":
    run_on_folder(fit, __doc__)

"""Where concepts help: KW-ATTN against ATTN as the training set grows, with 95% intervals.

Each fold has its own test documents and its own draw of training documents, and both models get
the same ones. An interval is Student's, over the folds' differences in macro-F1.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.stats import t as student

from analysis.corpus import read_corpus
from analysis.tables import read_table
from modeling.catalog import PAPER_MODELS, PRESETS
from modeling.classifier import entries
from modeling.diagnostics import balance_summary
from modeling.readings import Reading
from modeling.splits import Split, make_splits, thinned
from modeling.tagging.lexicon import term_table
from modeling.training import TaggedCorpus, train

MOST_TESTED = 800  # documents in a fold
TELLING = 0.5  # the share of a concept's uses in the corpus that fall under one label


def measure(corpus: TaggedCorpus, splits: list[Split], *, preset: str, size: int) -> dict[str, Any]:
    """For about `size` training documents. The development set shrinks in step."""
    rows = []
    for fold, whole in enumerate(splits):
        split = thinned(whole, corpus.labels, size / len(whole.train), fold)
        tested = np.random.default_rng(fold).permutation(split.test)[:MOST_TESTED]
        rows.append(_one_fold(corpus, replace(split, test=tested), preset, fold))
    folds = pd.DataFrame(rows)
    margins = student.ppf(0.975, folds.count() - 1) * folds.sem()
    figures = pd.DataFrame({"mean": folds.mean(), "margin": margins}).round(4).replace(np.nan, None)
    return {
        "preset": preset,
        "size": size,
        **{str(k): v for k, v in figures.to_dict("index").items()},
    }


def _one_fold(corpus: TaggedCorpus, split: Split, preset: str, seed: int) -> dict[str, float]:
    documents, cpu = corpus.documents_at(split.test), torch.device("cpu")
    attn, kw_attn = (
        train(corpus, split, model=model, preset=PRESETS[preset], seed=seed, device=cpu)
        for model in PAPER_MODELS
    )
    plain, knowing = attn.read(documents), kw_attn.read(documents)
    bare = kw_attn.read([document.without_concepts() for document in documents])
    seen = set(entries(corpus.documents_at(split.train), "words"))
    unseen = [
        n
        for n, each in enumerate(documents)
        if any(c and word not in seen for word, c in zip(each.words, each.concepts, strict=True))
    ]

    def score(readings: list[Reading], among: list[int] | None = None) -> float:
        among = list(range(len(readings))) if among is None else among
        labels = [readings[n].label for n in among]
        return corpus.macro_f1(split.test[among], labels) if among else np.nan

    telling = _telling_concepts(corpus)
    tokens = [token for reading in knowing for token in reading.tokens if token.concept]
    balances = pd.Series([token.balance for token in tokens], dtype=float)
    is_telling = np.array([token.concept in telling for token in tokens], dtype=bool)
    return {
        "attn": score(plain),
        "kw_attn": score(knowing),
        "gain": score(knowing) - score(plain),
        "gain_with_an_unseen_tagged_word": score(knowing, unseen) - score(plain, unseen),
        "cost_of_removing_concepts": score(knowing) - score(bare),
        "p_of_telling_concepts": balances[is_telling].mean(),
        "p_of_other_concepts": balances[~is_telling].mean(),
        "replaced_share": balance_summary(knowing)["replaced_share"],
    }


def _telling_concepts(corpus: TaggedCorpus) -> set[str | None]:
    labels: dict[str | None, Counter[str]] = defaultdict(Counter)
    for document, label in zip(corpus.documents, corpus.labels, strict=True):
        for concept in document.concepts:
            labels[concept][label] += 1
    return {c for c, found in labels.items() if max(found.values()) > TELLING * found.total()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a table with text and label columns")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 400, 1600])
    parser.add_argument("--presets", choices=list(PRESETS), nargs="+", default=list(PRESETS))
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--lexicon", type=Path, help="a table of terms, in WordNet's place")
    parser.add_argument("--concept-column", default="concept", help="the lexicon's")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        frame, knowledge = read_corpus(options.corpus), None
        splits = make_splits(frame, folds=options.folds, seed=0)
        if not 0 < min(options.sizes) <= max(options.sizes) <= len(splits[0].train):
            parser.error(f"--sizes must be from 1 to {len(splits[0].train)}")
        if options.lexicon:
            table = read_table(options.lexicon)
            columns = (table.frame[table.column(c)] for c in ("term", options.concept_column))
            knowledge = term_table(zip(*columns, strict=True))
        corpus, curve = TaggedCorpus.of(frame, knowledge), []
        for size in options.sizes:
            for preset in options.presets:
                curve.append(measure(corpus, splits, preset=preset, size=size))
                print(json.dumps(curve[-1]), file=sys.stderr, flush=True)
    except ValueError as error:  # the refusals of both the reader and the models
        sys.exit(str(error))
    print(json.dumps({"curve": curve}, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

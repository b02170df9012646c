"""Documents a second for a whole KW-ATTN training step: the tuned path against stock PyTorch.

Both paths take the same batches, with the same starting weights, loss and threads. The stock
one is nn.Embedding, nn.GRU on packed sequences, and torch.optim.Adam.
"""

import argparse
import json
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import torch

from analysis.corpus import read_corpus
from modeling.catalog import MODELS, PRESETS
from modeling.classifier import entries, to_ids
from modeling.devices import cpu_threads
from modeling.networks.base import Blueprint, build_network
from modeling.networks.batch import Batch
from modeling.networks.optimizer import Learner
from modeling.splits import check_corpus
from modeling.tagging.documents import tag
from modeling.text import normalize, word_spans
from modeling.vocabulary import Vocabulary

ROUNDS = 3
CPU = torch.device("cpu")


def measure(corpus: pd.DataFrame, *, preset: str, batches: int, threads: int) -> dict[str, Any]:
    check_corpus(corpus)
    recipe, random = PRESETS[preset], np.random.default_rng(0)
    rows = random.permutation(len(corpus))[: batches * recipe.batch_size]
    classes, labels = pd.factorize(corpus["label"])
    documents = tag(corpus["text"].iloc[rows].tolist())

    # Only the timed documents are tagged, but the table of words is the whole corpus's.
    words = {normalize(text[a:b]) for text in corpus["text"] for a, b in word_spans(text)}
    names = {
        "words": sorted(words.union(entries(documents, "words"))),
        "concepts": entries(documents, "concepts"),
    }
    vocabularies, tables = {}, {}
    for name, known in names.items():
        vocabularies[name], table = Vocabulary.random(known, recipe.vector_size, random)
        tables[name] = torch.from_numpy(table)
    ids, size = (
        [to_ids(document, vocabularies, "kw-attn") for document in documents],
        recipe.batch_size,
    )
    work = [
        (ids[start : start + size], torch.from_numpy(classes[rows[start : start + size]]))
        for start in range(0, len(rows), size)
    ]

    learners = {}
    for path in ("stock", "tuned"):
        torch.manual_seed(0)
        blueprint = Blueprint(MODELS["kw-attn"], recipe, len(labels), tables, tuned=path == "tuned")
        learners[path] = Learner(build_network(blueprint))
    seconds = dict.fromkeys(learners, 0.0)
    with cpu_threads(threads):
        for learner in learners.values():
            _time(learner, work[:2])  # compiling and first allocations are not training
        for _ in range(ROUNDS):  # in turns, so that other load on the machine falls on both
            for path, learner in learners.items():
                seconds[path] += _time(learner, work)
    return {
        "ratio": seconds["stock"] / seconds["tuned"],
        **{f"{path}_documents_per_second": ROUNDS * len(rows) / s for path, s in seconds.items()},
        "documents": len(rows),
        "tokens_per_document": sum(document.shape[1] for document in ids) / len(ids),
        "vocabulary": len(names["words"]),
        "preset": preset,
        "threads": threads,
    }


def _time(learner: Learner, work: list[tuple[list[np.ndarray], torch.Tensor]]) -> float:
    start = perf_counter()
    for documents, labels in work:
        learner.step(Batch.of(documents, CPU), labels)
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a table with text and label columns")
    parser.add_argument("--preset", choices=list(PRESETS), default="best")
    parser.add_argument("--batches", type=int, default=20, help="batches in each timed round")
    parser.add_argument("--threads", type=int, default=1, help="for both paths; training uses 1")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if min(options.batches, options.threads) < 1:
        parser.error("--batches and --threads must be at least 1")
    try:
        corpus = read_corpus(options.corpus)
        result = measure(
            corpus, preset=options.preset, batches=options.batches, threads=options.threads
        )
    except ValueError as error:  # the refusals of both the reader and the models
        sys.exit(str(error))
    if options.json:
        print(json.dumps(result))
    else:
        for name, value in result.items():
            print(f"{name}: {value:.1f}" if isinstance(value, float) else f"{name}: {value}")


if __name__ == "__main__":
    main()

"""Documents a second for a whole KW-ATTN training step: the tuned path against stock PyTorch.

All paths take the same batches, with the same starting weights, loss and threads. Both baselines
run nn.GRU on packed sequences. "sparse" has sparse embeddings with SparseAdam, and fused Adam for
the rest; "stock" has dense embeddings and plain Adam. Each figure is the median of five runs, in
processor time on one thread. The JSON's top level is the first preset's.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np
import pandas as pd
import torch

from analysis.corpus import read_corpus
from modeling.catalog import MODELS, PRESETS
from modeling.classifier import entries, to_ids
from modeling.devices import cpu_threads
from modeling.networks.base import Blueprint, Network, build_network
from modeling.networks.batch import Batch
from modeling.networks.optimizer import Learner
from modeling.splits import check_corpus
from modeling.tagging.documents import tag
from modeling.text import normalize, word_spans
from modeling.vocabulary import Vocabulary

RUNS = 5
CPU = torch.device("cpu")

Step = Callable[[Batch, torch.Tensor], None]
Work = list[tuple[list[np.ndarray], torch.Tensor]]  # each batch's documents and labels


def measure(corpus: pd.DataFrame, *, preset: str, batches: int, threads: int) -> dict[str, Any]:
    blueprint, work = prepare(corpus, preset, batches)
    steps = {
        "stock": Learner(_network(blueprint, tuned=False)).step,
        "sparse": _sparse_step(_network(blueprint, tuned=False)),
        "tuned": Learner(_network(blueprint, tuned=True)).step,
    }
    with cpu_threads(threads):
        for step in steps.values():
            _time(step, work[:2], threads)  # compiling and first allocations are not training
        # In turns, so that other load on the machine falls on all.
        runs = pd.DataFrame(
            {path: _time(step, work, threads) for path, step in steps.items()} for _ in range(RUNS)
        )
    ratios = runs.div(runs["tuned"], axis=0)
    lengths = [ids.shape[1] for documents, _ in work for ids in documents]
    return {
        "ratio_to_sparse": ratios["sparse"].median(),
        "ratio_to_sparse_by_run": ratios["sparse"].round(2).tolist(),
        "ratio": ratios["stock"].median(),
        **{f"{path}_documents_per_second": len(lengths) / s for path, s in runs.median().items()},
        "documents": len(lengths),
        "tokens_per_document": sum(lengths) / len(lengths),
        "vocabulary": len(blueprint.vectors["words"]) - 1,
        "preset": preset,
        "threads": threads,
    }


def prepare(corpus: pd.DataFrame, preset: str, batches: int) -> tuple[Blueprint, Work]:
    check_corpus(corpus)
    recipe, random = PRESETS[preset], np.random.default_rng(0)
    size = recipe.batch_size
    rows = random.permutation(len(corpus))[: batches * size]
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
    ids = [to_ids(document, vocabularies, "kw-attn") for document in documents]
    work = [
        (ids[start : start + size], torch.from_numpy(classes[rows[start : start + size]]))
        for start in range(0, len(rows), size)
    ]
    return Blueprint(MODELS["kw-attn"], recipe, len(labels), tables, tuned=True), work


def _network(blueprint: Blueprint, *, tuned: bool) -> Network:
    torch.manual_seed(0)
    return build_network(replace(blueprint, tuned=tuned))


def _sparse_step(network: Network) -> Step:
    embeddings = [network.table(name).W_e for name in network.tables]
    for embedding in embeddings:
        embedding.sparse = True
    tables = [embedding.weight for embedding in embeddings]
    layers = [each for name, each in network.named_parameters() if not name.startswith("tables.")]
    optimizers = [
        torch.optim.Adam(layers, network.preset.learning_rate, fused=True),
        torch.optim.SparseAdam(tables, network.preset.vector_learning_rate),
    ]

    def step(batch: Batch, labels: torch.Tensor) -> None:
        network.loss(batch, labels).backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()

    return step


def _time(step: Step, work: Work, threads: int) -> float:
    clock = process_time if threads == 1 else perf_counter
    start = clock()
    for documents, labels in work:
        step(Batch.of(documents, CPU), labels)
    return clock() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a table with text and label columns")
    parser.add_argument("--preset", choices=list(PRESETS), help="both by default")
    parser.add_argument("--batches", type=int, default=10, help="batches in each timed run")
    parser.add_argument("--threads", type=int, default=1, help="for all paths; training uses 1")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if min(options.batches, options.threads) < 1:
        parser.error("--batches and --threads must be at least 1")
    try:
        corpus = read_corpus(options.corpus)
        results = {
            preset: measure(corpus, preset=preset, batches=options.batches, threads=options.threads)
            for preset in ([options.preset] if options.preset else ["best", "paper"])
        }
    except ValueError as error:  # the refusals of both the reader and the models
        sys.exit(str(error))
    if options.json:
        print(json.dumps(next(iter(results.values())) | {"presets": results}))
    else:
        print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()

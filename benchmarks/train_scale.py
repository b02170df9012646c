"""How time per epoch and memory grow: KW-ATTN on a tenth of the documents, and then on all.

A corpus with too few rows is repeated, each copy with a word of its own. Its vocabulary then grows
less than a real one's would.
"""

import argparse
import json
import resource
import sys
from dataclasses import replace
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import torch

from analysis.corpus import read_corpus
from modeling.catalog import PRESETS
from modeling.splits import Split, make_splits, thinned
from modeling.training import TaggedCorpus, train


def measure(corpus: pd.DataFrame, documents: int) -> dict[str, Any]:
    copies, rows = np.divmod(np.arange(documents), len(corpus))
    corpus = corpus.sample(frac=1, random_state=0).iloc[rows].reset_index(drop=True)
    corpus["text"] += [f" copy{copy}" if copy else "" for copy in copies]
    split, tagged = make_splits(corpus, folds=10, seed=0)[0], TaggedCorpus.of(corpus)
    _epoch_seconds(tagged, thinned(split, tagged.labels, 0.01, seed=0))  # compiling is not training
    tenth = _epoch_seconds(tagged, thinned(split, tagged.labels, 0.1, seed=0))
    whole = _epoch_seconds(tagged, split)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, and else kB
    return {
        "documents": documents,
        "epoch_seconds": whole,
        "epoch_seconds_of_a_tenth": tenth,
        "time_ratio": whole / tenth,
        "peak_gigabytes": peak / (1e9 if sys.platform == "darwin" else 1e6),
    }


def _epoch_seconds(corpus: TaggedCorpus, split: Split) -> float:
    """Processor time from the first step to the end of the development pass."""
    times: list[float] = []
    train(
        corpus,
        split,
        model="kw-attn",
        preset=replace(PRESETS["best"], max_epochs=1),
        seed=0,
        device=torch.device("cpu"),
        progress=lambda *_: times.append(process_time()),
    )
    return process_time() - times[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a table with text and label columns")
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.documents < 10_000:
        parser.error("--documents must be at least 10000: a tenth of fewer fills no epoch")
    try:
        result = measure(read_corpus(options.corpus), options.documents)
    except ValueError as error:  # the refusals of both the reader and the models
        sys.exit(str(error))
    print(json.dumps(result, indent=None if options.json else 2))


if __name__ == "__main__":
    main()

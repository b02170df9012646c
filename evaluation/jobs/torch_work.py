"""The child process that does all torch work. It never touches Django or the database."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any

import pandas as pd

from modeling.attribution.catalog import AttributionSettings
from modeling.catalog import MODELS
from modeling.classifier import Classifier
from modeling.comparison.local import compare
from modeling.comparison.plan import Plan, Run
from modeling.comparison.runs import Runner
from modeling.comparison.summary import corpus_statistics
from modeling.crossfit import cross_fit
from modeling.diagnostics import balance_summary
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.explanations import eligible
from modeling.ksat.comparison import compare_plain
from modeling.ksat.model import read_plain
from modeling.progress import Progress
from modeling.tagging.documents import Document, Knowledge, Span, opening, tag
from modeling.training import TaggedCorpus


def train(
    *, corpus: dict, folder: str, knowledge: dict, progress: Progress, **options: Any
) -> dict[str, Any]:
    """Leaves each model's files in `folder`, beside its predictions as JSON Lines."""
    fits = cross_fit(
        pd.DataFrame(corpus),
        folder=Path(folder),
        knowledge=Knowledge(**knowledge),
        progress=progress,
        **options,
    )
    summaries = {}
    for name, fit in fits.items():
        with Path(folder, f"{name}.jsonl").open("w") as predictions:
            for number, reading in enumerate(fit.readings):
                row = {
                    "row": fit.rows[number],
                    "fold": fit.folds[number],
                    "label": reading.label,
                    "probability": reading.probability,
                    "explainable": eligible(reading),
                    "reading": reading.to_json(),
                    "faithfulness": fit.faithfulness[number],
                    "controls": fit.controls[number],
                }
                print(json.dumps(row), file=predictions)
        balance = balance_summary(fit.readings) if MODELS[name].balances else None
        summaries[name] = {"scores": fit.scores, "balance": balance}
    return summaries


def read_text(*, folder: str, text: str, progress: Progress) -> dict[str, Any]:
    return Classifier.load(folder, device="cpu").predict([text])[0].to_json()


def cross_validate(*, corpus: dict, plan: dict, knowledge: dict, **options: Any) -> dict[str, Any]:
    return compare(pd.DataFrame(corpus), Plan(**plan), knowledge=Knowledge(**knowledge), **options)


def tag_corpus(*, corpus: dict, knowledge: dict, progress: Progress) -> dict[str, Any]:
    documents = tag(corpus["text"], knowledge=Knowledge(**knowledge), progress=progress)
    return {
        "spans": [document.spans for document in documents],
        "statistics": corpus_statistics(documents, corpus["label"], knowledge["source"]),
    }


def run_models(
    *, corpus: dict, spans: list, source: str, plan: dict, runs: list, **options: Any
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each run's key and result, on a corpus that `tag_corpus` has tagged."""
    documents = [
        Document(opening(text), [Span(*span) for span in found])
        for text, found in zip(corpus["text"], spans, strict=True)
    ]
    tagged = TaggedCorpus(documents, corpus["label"], Knowledge(source), SentenceEncoder())
    runner = Runner(pd.DataFrame(corpus), tagged, Plan(**plan))
    for run, result in runner.run_all([Run(*run) for run in runs], **options):
        yield run.key, result


def attribute(*, corpus: dict, settings: dict, progress: Progress) -> dict[str, Any]:
    # Imported here, since transformers would add seconds to the start of every other job.
    from modeling.attribution.explaining import explain_corpus

    return explain_corpus(pd.DataFrame(corpus), AttributionSettings(**settings), progress)


def similarity(*, first: str, second: str, progress: Progress) -> float:
    one, other = _encoder().encode([first, second])
    return float(one @ other)


@cache
def _encoder() -> SentenceEncoder:
    import torch

    torch.set_num_threads(1)  # On one short phrase, more threads only wait for each other.
    return SentenceEncoder()


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "train": train,
    "read_text": read_text,
    "cross_validate": cross_validate,
    "tag_corpus": tag_corpus,
    "run_models": run_models,
    "similarity": similarity,
    "attribute": attribute,
    "ksat": compare_plain,
    "ksat_read_text": read_plain,
}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    os.nice(5)  # Participants' pages come first.
    # Whatever a library prints must not land among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    requests: Queue[str] = Queue()

    def reply(**message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    def read_requests() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)  # The parent is gone, however it went.

    Thread(target=read_requests, daemon=True).start()
    while True:
        function, arguments = json.loads(requests.get())
        try:
            result = FUNCTIONS[function](progress=lambda *step: reply(progress=step), **arguments)
            if isinstance(result, Iterator):
                for part in result:
                    reply(part=part)
                result = None
        except ModelingError as error:
            reply(refusal=str(error))
        else:
            reply(result=result)


if __name__ == "__main__":
    main()

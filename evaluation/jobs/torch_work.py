"""The child process that does all torch work. It never touches Django or the database."""

import json
import os
import signal
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any

import pandas as pd

from modeling.catalog import MODELS
from modeling.comparison import compare
from modeling.crossfit import cross_fit
from modeling.diagnostics import balance_summary
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.explanations import eligible
from modeling.progress import Progress


def train(*, corpus: dict, folder: str, progress: Progress, **options: Any) -> dict[str, Any]:
    """Leaves each model's files in `folder`, beside its predictions as JSON Lines."""
    fits = cross_fit(pd.DataFrame(corpus), folder=Path(folder), progress=progress, **options)
    summaries = {}
    for name, fit in fits.items():
        with Path(folder, f"{name}.jsonl").open("w") as predictions:
            for reading, fold in zip(fit.readings, fit.folds, strict=True):
                row = {
                    "fold": fold,
                    "label": reading.label,
                    "probability": reading.probability,
                    "explainable": eligible(reading),
                    "reading": reading.to_json(),
                }
                print(json.dumps(row), file=predictions)
        balance = balance_summary(fit.readings) if MODELS[name].uses_concepts else None
        summaries[name] = {"scores": fit.scores, "balance": balance}
    return summaries


def cross_validate(*, corpus: dict, progress: Progress, **options: Any) -> dict[str, Any]:
    return compare(pd.DataFrame(corpus), progress=progress, **options)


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
    "cross_validate": cross_validate,
    "similarity": similarity,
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
        except ModelingError as error:
            reply(refusal=str(error))
        else:
            reply(result=result)


if __name__ == "__main__":
    main()

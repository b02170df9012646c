"""Carrying out runs, on as many cores as are given."""

import multiprocessing
import os
from collections.abc import Iterator, MutableSequence, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from modeling.catalog import MODELS
from modeling.comparison.plan import BASELINE, Plan, Run
from modeling.devices import choose_device, cpu_threads
from modeling.diagnostics import balance_summary, concept_attention
from modeling.errors import ModelingError
from modeling.progress import Progress, portion, silent, titled
from modeling.splits import Split, splits_of, thinned
from modeling.training import TaggedCorpus, train

Result = dict[str, Any]
_BASELINE_STRENGTHS = (1, 10)  # of C; the development set chooses
_SECONDS_BETWEEN_REPORTS = 0.25


class Runner:
    """Within a fold, every model has the same split and seed."""

    def __init__(self, frame: pd.DataFrame, corpus: TaggedCorpus, plan: Plan) -> None:
        self._frame, self._corpus, self._plan = frame, corpus, plan
        self._splits: dict[int, list[Split]] = {}

    def run_all(
        self, runs: Sequence[Run], workers: int, progress: Progress
    ) -> Iterator[tuple[Run, Result]]:
        """Results as they finish."""
        trainings = sum(run.model != BASELINE for run in runs)
        if min(workers, trainings) <= 1 or choose_device(self._plan.device).type == "cuda":
            for done, run in enumerate(runs):
                report = portion(progress, done / len(runs), (done + 1) / len(runs))
                name = "TF-IDF" if run.model == BASELINE else MODELS[run.model].title
                yield run, self.run(run, titled(report, f"{name}, fold {run.fold + 1}"))
            return
        context = multiprocessing.get_context("spawn")
        fractions = context.RawArray("d", len(runs))  # one run can take an hour
        pool = ProcessPoolExecutor(
            min(workers, trainings), context, _start_worker, (self, fractions)
        )
        try:
            waiting = {pool.submit(_work, *numbered): numbered for numbered in enumerate(runs)}
            while waiting:
                for future in wait(waiting, _SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED).done:
                    number, run = waiting.pop(future)
                    fractions[number] = 1
                    yield run, future.result()
                done = len(runs) - len(waiting)
                progress(sum(fractions) / len(runs), f"Finished {done} of {len(runs)} runs")
            pool.shutdown()
        except BrokenProcessPool as error:
            raise ModelingError(
                "A worker process stopped early, perhaps for lack of memory. Use fewer workers."
            ) from error
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def run(self, run: Run, progress: Progress = silent) -> Result:
        plan, corpus = self._plan, self._corpus
        if run.repeat not in self._splits:
            seed = plan.seed + run.repeat
            self._splits[run.repeat] = splits_of(self._frame, folds=plan.folds, seed=seed)
        split = self._splits[run.repeat][run.fold]
        seed = plan.seed + run.repeat * plan.folds + run.fold
        if run.size:
            split = thinned(split, corpus.labels, run.size / len(corpus.labels), seed)
        scores = (
            self._baseline(split)
            if run.model == BASELINE
            else self._network(run.model, split, seed, progress)
        )
        return scores | {"test_to_train": len(split.test) / len(split.train)}

    def _network(self, model: str, split: Split, seed: int, progress: Progress) -> Result:
        corpus, device = self._corpus, choose_device(self._plan.device)
        candidates, result = self._plan.candidates(model), {"development": -1.0}
        for number, (point, preset) in enumerate(candidates):
            report = portion(progress, number / len(candidates), (number + 1) / len(candidates))
            classifier = train(
                corpus, split, model=model, preset=preset, seed=seed, device=device, progress=report
            )
            readings = classifier.read(corpus.documents_at(split.development))
            score = corpus.macro_f1(split.development, [each.label for each in readings])
            if score > result["development"]:
                best, chosen, result = classifier, point, {"development": score}
        documents = corpus.documents_at(split.test)
        readings = best.read(documents)
        found: Result = result | {
            "macro_f1": corpus.macro_f1(split.test, [each.label for each in readings]),
            "chosen": chosen,
        }
        if MODELS[model].uses_concepts:
            bare = best.read([document.without_concepts() for document in documents])
            found["without_concepts"] = corpus.macro_f1(split.test, [each.label for each in bare])
        if MODELS[model].balances:
            found["replaced_share"] = balance_summary(readings)["replaced_share"]
            found["concept_attention"] = concept_attention(readings)
        return found

    def _baseline(self, split: Split) -> Result:
        texts = np.array([document.text for document in self._corpus.documents], dtype=object)
        labels = np.array(self._corpus.labels, dtype=object)
        results: list[Result] = []
        for strength in _BASELINE_STRENGTHS:
            # The pattern also matches nothing at a text's start, so a vocabulary always exists.
            words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w\w+|^(?!.*\w\w)")
            model = make_pipeline(words, LogisticRegression(C=strength, max_iter=300, tol=1e-3))
            with cpu_threads(1):
                model.fit(texts[split.train], labels[split.train])
            development, test = (
                self._corpus.macro_f1(rows, model.predict(texts[rows]).tolist())
                for rows in (split.development, split.test)
            )
            results.append(
                {"development": development, "macro_f1": test, "chosen": {"C": strength}}
            )
        return max(results, key=lambda result: result["development"])


_worker: list[tuple[Runner, MutableSequence[float]]] = []


def _start_worker(runner: Runner, fractions: MutableSequence[float]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=leave_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    _worker.append((runner, fractions))


def _work(number: int, run: Run) -> Result:
    runner, fractions = _worker[0]

    def report(fraction: float, message: str) -> None:
        fractions[number] = fraction

    return runner.run(run, report)

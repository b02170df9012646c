"""A whole comparison on this machine."""

import json
import warnings
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from modeling.comparison.plan import Plan
from modeling.comparison.runs import Result, Runner
from modeling.comparison.summary import corpus_statistics, summarize
from modeling.devices import choose_device
from modeling.errors import ModelingError
from modeling.progress import Progress, portion, silent
from modeling.splits import check_splittable, splits_of
from modeling.tagging.documents import Knowledge
from modeling.training import TaggedCorpus

_FORMAT_VERSION = 1

_COLUMNS = ("split", "group")


def compare(
    corpus: pd.DataFrame,
    plan: Plan,
    *,
    knowledge: Knowledge | None = None,
    folder: Path | str | None = None,
    workers: int = 1,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Cross-validate the plan's models and TF-IDF on a frame with `text` and `label`.

    A `split` or `group` column is honoured. One that cannot serve is left out with a warning,
    unless the plan names it.
    Each finished run is kept under `folder`, and is not run again: neither after an interruption,
    nor for a plan with more models, sizes, folds to run or repeats.
    """
    corpus = _without_unusable_columns(corpus, plan)
    columns = [name for name in _COLUMNS if name in corpus]
    named: dict[str, Any] = {name: getattr(plan, name) or name for name in columns}
    plan = replace(plan, **named)
    splits_of(corpus, folds=plan.folds, seed=plan.seed)  # refuses before the long work
    plan.check_sizes(corpus["label"].nunique())
    choose_device(plan.device)
    tagged = TaggedCorpus.of(corpus, knowledge, portion(progress, 0, 0.1))
    runs = plan.runs(len(corpus))
    kept = Path(folder, "runs", _fingerprint(tagged, plan, corpus[columns])) if folder else None
    results: dict[str, Result] = {}
    try:
        if kept:
            kept.mkdir(parents=True, exist_ok=True)
            results = {path.stem: json.loads(path.read_text()) for path in kept.glob("*.json")}
        waiting = [run for run in runs if run.key not in results]
        report = portion(progress, 0.1, 1)
        for run, result in Runner(corpus, tagged, plan).run_all(waiting, workers, report):
            results[run.key] = result
            if kept:
                (unfinished := kept / f"{run.key}.part").write_text(json.dumps(result))
                unfinished.replace(kept / f"{run.key}.json")
    except (OSError, json.JSONDecodeError) as error:
        raise ModelingError(f"The finished runs in {kept} cannot be used: {error}.") from error
    statistics = corpus_statistics(tagged.documents, tagged.labels, tagged.knowledge.source)
    return summarize(plan, statistics, results)


def _fingerprint(corpus: TaggedCorpus, plan: Plan, columns: pd.DataFrame) -> str:
    """Of everything that a run's result depends on."""
    paths = (Path(name).expanduser() for name in (plan.word_vectors, plan.concept_vectors) if name)
    files = [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()]
    settings = [asdict(plan.recipe), plan.folds, plan.seed, plan.grid, corpus.encoder.name, files]
    digest = sha256(json.dumps([_FORMAT_VERSION, settings, corpus.labels]).encode())
    for name, values in columns.items():
        digest.update(json.dumps([name, values.astype(str).tolist()]).encode())
    for document in corpus.documents:
        digest.update(json.dumps([document.text, document.spans]).encode())
    return digest.hexdigest()[:16]


def _without_unusable_columns(corpus: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A column of such a name may mean something else."""
    for name in (name for name in _COLUMNS if name in corpus and not getattr(plan, name)):
        try:
            check_splittable(corpus[["text", "label", name]])
        except ModelingError as error:
            warnings.warn(f"The column {name} is not used. {error}", stacklevel=3)
            corpus = corpus.drop(columns=name)
    return corpus

"""Cross-fitting models on a corpus, and storing what they predict."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import Turn, delete_in_turns, insert_in_turns, turn
from evaluation.core.files import delete_folder
from evaluation.core.names import unused_name
from evaluation.corpora.frames import column_fields, corpus_frame
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.queue import cancel_job, submit_job, withdraw_result
from evaluation.jobs.runner import RunningJob
from evaluation.models import Corpus, Prediction, TrainedModel, Training
from evaluation.training.model_files import (
    fetch_folder,
    one_try_at_a_time,
    store_folder,
)
from modeling.catalog import MODELS, SOURCES
from modeling.comparison.plan import Plan
from modeling.readings import Reading
from modeling.splits import splits_of
from modeling.tagging.documents import Knowledge

DEFAULT_FOLDS = 5
MAX_FOLDS = 20
MAX_SEED = 2**31 - 1
_OPTIONS = ("device", "transformer", "word_vectors", "concept_vectors")


def start_training(
    *,
    corpus: Corpus,
    folds: int = DEFAULT_FOLDS,
    knowledge: Knowledge | None = None,
    split: str = "",
    group: str = "",
    actor: Actor = COMMAND,
    **choices: Any,
) -> Training:
    """The choices are a `Plan`'s: models, preset, seed, device, transformer and vector files.

    `split` and `group` name columns of the corpus's file. What cannot succeed is not queued.
    """
    plan = Plan(folds=folds, **choices)
    check_settings(corpus, plan, knowledge)
    splits_of(corpus_frame(corpus, split, group), folds=folds, seed=plan.seed)
    settings = {
        "preset": plan.preset,
        "folds": folds,
        "seed": plan.seed,
        "model_names": plan.models,
        "options": {name: getattr(plan, name) for name in _OPTIONS},
        "knowledge": asdict(knowledge or Knowledge()),
        **column_fields(corpus, split, group),
    }
    with transaction.atomic():
        # A double click finds the first click's training.
        Corpus.objects.select_for_update().get(pk=corpus.pk)
        if known := corpus.trainings.filter(
            job__state__in=["queued", "running"], **settings
        ).first():
            return known
        training = Training.objects.create(
            project=corpus.project,
            name=unused_name(Training, corpus.project, describe_plan(corpus, plan, knowledge)),
            corpus=corpus,
            job=submit_job(project=corpus.project, kind="train"),
            **settings,
        )
        audit(actor, "Started training models.", training)
    return training


def describe_plan(corpus: Corpus, plan: Plan, knowledge: Knowledge | None) -> str:
    """A name from the choices by which trainings, and experiments, most often differ."""
    titles = [MODELS[name].title for name in plan.models]
    parts = [" and ".join(titles) if len(titles) <= 2 else f"{len(titles)} models"]
    parts.append(f"{plan.preset} preset")
    if knowledge and knowledge.source != Knowledge().source:
        parts.append(f"{knowledge.source} concepts")
    if plan.seed:
        parts.append(f"seed {plan.seed}")
    return ", ".join([corpus.name[:100], *parts])


def check_settings(corpus: Corpus, plan: Plan, knowledge: Knowledge | None) -> None:
    if corpus.sensitive and knowledge and SOURCES[knowledge.source].remote:
        raise Refused(
            "This corpus is sensitive, and that source would send it to another service. "
            "Choose one that works offline."
        )
    if not corpus.imported:
        raise Refused("Choose the corpus's text and label columns first.")
    if not corpus.label_column:
        raise Refused("This corpus has no labels to train on. Upload it again with a label column.")
    (knowledge or Knowledge()).check()
    if not 2 <= plan.folds <= MAX_FOLDS:
        raise Refused(f"Choose 2 to {MAX_FOLDS} folds.")
    check_seed(plan.seed)


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise Refused(f"The seed must be from 0 to {MAX_SEED:,}.")


def run_training(running: RunningJob) -> None:
    training = Training.objects.get(job=running.job)
    ids = list(training.corpus.documents.order_by("number").values_list("pk", flat=True))
    frame = corpus_frame(training.corpus, training.split_column, training.group_column)
    # Each attempt has its own folder, so a worker that lost the job cannot overwrite the winner.
    stored = f"models/{training.pk}/{running.job.lease}"
    with TemporaryDirectory() as scratch:
        with TorchProcess() as child:
            summaries = child.call(
                "train",
                progress=running.report,
                corpus=frame.to_dict("list"),
                folder=scratch,
                models=training.model_names,
                preset=training.preset,
                folds=training.folds,
                seed=training.seed,
                knowledge=training.knowledge,
                **training.options,
            )
        running.report(1, "Saving the models")
        for name in summaries:
            store_folder(Path(scratch, name), f"{stored}/{name}")
        _discard_models(training, running.turn)
        for name, summary in summaries.items():
            with running.turn():
                model = training.trained.create(name=name, folder=f"{stored}/{name}", **summary)
            insert_in_turns(_predictions(model, Path(scratch, f"{name}.jsonl"), ids), running.turn)


def try_text(training: Training, text: str) -> dict[str, Reading]:
    """What each model of the first fold makes of a new text."""
    if not training.job.done:
        raise Refused("These models have not finished training.")
    with one_try_at_a_time(), TemporaryDirectory() as scratch, TorchProcess() as child:
        readings = {}
        for model in training.trained.all():
            fetch_folder(f"{model.folder}/fold-0", Path(scratch))
            found = child.call("read_text", folder=scratch, text=text)
            readings[model.name] = Reading.from_json(found)
        return readings


def delete_training(*, training: Training, actor: Actor = COMMAND) -> None:
    with transaction.atomic():
        _check_unused(training)
        withdraw_result(training.job)
    _discard_models(training, turn)
    with transaction.atomic():
        _check_unused(training)
        audit(actor, "Deleted the models.", training)
        cancel_job(job=training.job, actor=None)
        training.delete()


def _check_unused(training: Training) -> None:
    if training.explanation_sets.exists():
        raise Refused("Explanations were built from these models. Delete them first.")


def _discard_models(training: Training, each_turn: Turn) -> None:
    """Those of a training that is not done: being deleted, or left by an earlier attempt."""
    for model in training.trained.all():
        delete_in_turns(model.predictions.all(), each_turn)
        with each_turn():
            transaction.on_commit(partial(delete_folder, model.folder))
            model.delete()


def _predictions(
    model: TrainedModel, path: Path, document_ids: Sequence[int]
) -> Iterator[Prediction]:
    with path.open() as lines:
        for found in map(json.loads, lines):
            yield Prediction(model=model, document_id=document_ids[found.pop("row")], **found)

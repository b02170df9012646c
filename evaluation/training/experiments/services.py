"""Starting, stopping, resuming and reading an experiment."""

from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.names import unused_name
from evaluation.corpora.frames import column_fields, corpus_frame
from evaluation.errors import Refused
from evaluation.jobs.queue import cancel_job, retry_job, submit_job
from evaluation.models import Corpus, Job
from evaluation.models.experiments import Experiment
from evaluation.training.crossfit import check_settings, describe_plan
from modeling.comparison.plan import Plan
from modeling.comparison.summary import summarize
from modeling.splits import splits_of
from modeling.tagging.documents import Knowledge


def start_experiment(
    *, corpus: Corpus, plan: Plan, knowledge: Knowledge | None = None, actor: Actor = COMMAND
) -> Experiment:
    """The same plan on the same corpus gives the experiment that exists, resumed if it stopped."""
    check_settings(corpus, plan, knowledge)
    split, group = column_fields(corpus, plan.split, plan.group).values()
    plan, frame = replace(plan, split=split, group=group), corpus_frame(corpus, split, group)
    splits_of(frame, folds=plan.folds, seed=plan.seed)
    plan.check_sizes(frame["label"].nunique())
    settings = {"plan": asdict(plan), "knowledge": asdict(knowledge or Knowledge())}
    with transaction.atomic():
        Corpus.objects.select_for_update().get(pk=corpus.pk)
        for known in corpus.experiments.filter(knowledge=settings["knowledge"]):
            if Plan(**known.plan) == plan:  # an older plan lacks the newer settings
                resume_experiment(experiment=known, actor=actor)
                return known
        experiment = Experiment.objects.create(
            project=corpus.project,
            name=unused_name(Experiment, corpus.project, describe_plan(corpus, plan, knowledge)),
            corpus=corpus,
            job=submit_job(project=corpus.project, kind="experiment"),
            **settings,
        )
        audit(actor, "Started the experiment.", experiment)
        return experiment


@transaction.atomic
def stop_experiment(*, experiment: Experiment, actor: Actor = COMMAND) -> None:
    # The experiment's own job is first, so that it queues no folds after we have looked.
    cancelled = cancel_job(job=experiment.job, actor=None)
    for fold in experiment.folds.select_related("job"):
        cancelled |= cancel_job(job=fold.job, actor=None)
    if cancelled:
        audit(actor, "Stopped the experiment.", experiment)


@transaction.atomic
def resume_experiment(*, experiment: Experiment, actor: Actor = COMMAND) -> None:
    stopped = [
        job for job in experiment.jobs if job.state in (Job.State.FAILED, Job.State.CANCELLED)
    ]
    for job in stopped:
        retry_job(job=job, actor=None)
    if stopped:
        audit(actor, "Resumed the experiment.", experiment)


@transaction.atomic
def delete_experiment(*, experiment: Experiment, actor: Actor = COMMAND) -> None:
    if experiment.state in Job.UNFINISHED:
        raise Refused("Stop this experiment first.")
    audit(actor, "Deleted the experiment.", experiment)
    experiment.delete()
    transaction.on_commit(lambda: experiment.tags.delete(save=False))


def experiment_summary(experiment: Experiment) -> dict[str, Any]:
    """Of the folds that have finished."""
    if experiment.statistics is None:
        raise Refused("This experiment has no results yet.")
    results = dict(experiment.runs.values_list("key", "result"))
    return summarize(Plan(**experiment.plan), experiment.statistics, results)

"""Explaining a Hugging Face classifier on a stored corpus, as a job that ends in a set."""

from dataclasses import asdict
from pathlib import PurePath

import pandas as pd
from django.db import transaction
from django.db.models import Q

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.names import unused_name
from evaluation.corpora.frames import column_fields, corpus_frame
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.queue import cancel_job, submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models import Condition, Corpus, Job
from evaluation.models.attribution import AttributionRun
from evaluation.training.explanations import check_draw, mean_measures, staged_explanation_set
from modeling.attribution.catalog import METHODS, AttributionSettings
from modeling.splits import held_out_rows


def start_attribution(
    *,
    corpus: Corpus,
    settings: AttributionSettings,
    split: str = "",
    group: str = "",
    actor: Actor = COMMAND,
) -> AttributionRun:
    """`split` and `group` name columns of the corpus's file."""
    if not corpus.imported:
        raise Refused("Choose the corpus's text and label columns first.")
    check_draw(settings.items, settings.seed)
    available = len(held_out_rows(corpus_frame(corpus, split, group)))
    if available < (settings.items or 0):
        source = "The corpus's test split" if split else "The corpus"
        raise Refused(f"{source} has only {available:,} documents. Ask for fewer items.")
    fields = {"settings": asdict(settings), **column_fields(corpus, split, group)}
    # A finished run is found again too, except for a folder, whose model may have changed.
    alike = Q(job__state__in=Job.UNFINISHED)
    if not settings.from_folder:
        alike |= Q(job__state=Job.State.DONE)
    with transaction.atomic():
        Corpus.objects.select_for_update().get(pk=corpus.pk)
        if known := corpus.attribution_runs.filter(alike, **fields).first():
            return known
        name = f"{PurePath(settings.model).name[:90]} on {corpus.name[:90]}"
        run = AttributionRun.objects.create(
            project=corpus.project,
            name=unused_name(AttributionRun, corpus.project, name),
            corpus=corpus,
            job=submit_job(project=corpus.project, kind="attribution"),
            **fields,
        )
        audit(actor, "Started explaining a model.", run)
        return run


def run_attribution(running: RunningJob) -> None:
    run = AttributionRun.objects.get(job=running.job)
    settings = AttributionSettings(**run.settings)
    frame = corpus_frame(run.corpus, run.split_column, run.group_column)
    with TorchProcess() as child:
        result = child.call(
            "attribute",
            progress=running.report,
            corpus=frame.to_dict("list"),
            settings=run.settings,
        )
    documents = list(run.corpus.documents.order_by("number").values_list("pk", "number"))
    items = {documents[item["row"]]: item for item in result["items"]}
    drawn = {
        pk: item | {"number": number, "label": item["true_label"], "band": ""}
        for (pk, number), item in items.items()
    }
    shown = {
        (pk, method): (item["label"], {"highlights": found["highlights"]})
        for (pk, _), item in items.items()
        for method, found in item["methods"].items()
    }
    conditions = [
        Condition(
            name=method,
            title=METHODS[method].title,
            description=METHODS[method].description,
            faithfulness=mean_measures(
                [item["methods"][method]["faithfulness"] for item in items.values()]
            ),
        )
        for method in settings.methods
    ]
    staging = staged_explanation_set(
        corpus=run.corpus,
        name=run.name,
        recipe={"attribution": run.pk, "revision": result["revision"]},
        items=pd.DataFrame.from_dict(drawn, orient="index"),
        notes=[_model_note(settings, result["revision"]), result["note"]],
        conditions=conditions,
        shown=shown,
        actor=None,
    )
    with staging as staged, running.finishing():
        run.explanations = staged.publish()
        run.save(update_fields=["explanations"])


@transaction.atomic
def delete_attribution(*, run: AttributionRun, actor: Actor = COMMAND) -> None:
    audit(actor, "Deleted the attribution run.", run)
    cancel_job(job=run.job, actor=None)
    if not AttributionRun.objects.filter(pk=run.pk, explanations=None).delete()[0]:
        raise Refused("This work has finished. Delete its explanations instead.")


def _model_note(settings: AttributionSettings, revision: str) -> str:
    # Notes reach published reports, so they leave out where a folder lies on the server.
    if settings.from_folder:
        return f"The model is “{PurePath(settings.model).name}”, from a folder."
    return f"The model is {settings.model} on Hugging Face, at revision {revision[:12]}."

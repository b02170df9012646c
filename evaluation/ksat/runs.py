"""Starting and deleting KSAT runs."""

from dataclasses import asdict, replace

import pandas as pd
from django.db import transaction

from analysis.tables import Table
from evaluation.corpora import mark_sensitive, uploaded_table
from evaluation.errors import Refused
from evaluation.jobs.queue import cancel_job, submit_job
from evaluation.ksat.explanations import sets_of
from evaluation.models import Corpus, Job
from evaluation.models.ksat import KsatRun
from evaluation.training import corpus_columns
from modeling.ksat.scheme import Scheme
from modeling.ksat.settings import Settings
from modeling.ksat.splits import plan_splits


def start_run(
    *, corpus: Corpus, scheme: Scheme, settings: Settings, split: str = "", group: str = ""
) -> KsatRun:
    """KSAT itself is always among the models. A sensitive scheme makes its corpus sensitive."""
    if not corpus.imported:
        raise Refused("Choose the corpus's text and label columns first.")
    settings = replace(settings, models=["ksat", *settings.models])
    # Marking cannot be undone, so a scheme that does not fit the corpus is refused first.
    plan_splits(corpus_frame(corpus, split, group), scheme, settings)
    fields = {
        "scheme_source": scheme.source,
        "settings": asdict(settings),
        "split_column": split,
        "group_column": group,
    }
    with transaction.atomic():
        Corpus.objects.select_for_update().get(pk=corpus.pk)
        if scheme.sensitive:
            mark_sensitive(corpus=corpus)
        # A double click finds the first click's run.
        return corpus.ksat_runs.filter(
            job__state__in=Job.UNFINISHED, **fields
        ).first() or KsatRun.objects.create(
            project=corpus.project,
            name=f"{corpus.name[:120]}, KSAT with {scheme.name[:60]}",
            corpus=corpus,
            job=submit_job(project=corpus.project, kind="ksat"),
            **fields,
        )


@transaction.atomic
def delete_run(*, run: KsatRun) -> None:
    if sets_of(run).exists():
        raise Refused("Explanations were built from this run. Delete them first.")
    cancel_job(job=run.job)
    run.delete()


def corpus_frame(corpus: Corpus, split: str, group: str) -> pd.DataFrame:
    frame = pd.DataFrame(corpus_columns(corpus))
    return with_columns(frame, uploaded_table(corpus), split, group) if split or group else frame


def with_columns(frame: pd.DataFrame, table: Table, split: str, group: str) -> pd.DataFrame:
    """A corpus, with those columns of its file that say how to split it."""
    chosen = {role: name for role, name in (("split", split), ("group", group)) if name}
    return frame.assign(
        **{role: table.frame[table.column(name)].to_numpy() for role, name in chosen.items()}
    )


def own_split(table: Table) -> str:
    return table.column("split") if table.has("split") else ""

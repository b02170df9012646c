"""Starting and deleting KSAT runs, and reading a new text with one."""

from base64 import b64decode
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import delete_in_turns
from evaluation.core.files import delete_folder
from evaluation.core.names import unused_name
from evaluation.corpora.frames import column_fields, corpus_frame
from evaluation.corpora.uploads import mark_sensitive
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.queue import cancel_job, submit_job, withdraw_result
from evaluation.models import Corpus, Job
from evaluation.models.ksat import KsatRun
from evaluation.training.ksat.explanations import check_finished, sets_of
from evaluation.training.model_files import fetch_folder, one_try_at_a_time
from modeling.ksat.readings import Reading
from modeling.ksat.scheme import Scheme
from modeling.ksat.settings import Settings
from modeling.ksat.splits import plan_splits


def start_run(
    *,
    corpus: Corpus,
    scheme: Scheme,
    settings: Settings,
    split: str = "",
    group: str = "",
    may_mark_sensitive: bool = True,
    actor: Actor = COMMAND,
) -> KsatRun:
    """KSAT itself is always among the models. A sensitive scheme makes its corpus sensitive."""
    if not corpus.imported:
        raise Refused("Choose the corpus's text and label columns first.")
    settings = replace(settings, models=["ksat", *settings.models])
    # Marking cannot be undone, so a scheme that does not fit the corpus is refused first.
    plan_splits(corpus_frame(corpus, split, group), scheme, settings)
    if scheme.sensitive and not (corpus.sensitive or may_mark_sensitive):
        raise Refused(
            f"The scheme “{scheme.name}” marks its corpus as sensitive, which cannot be undone. "
            "Tick the box that allows this, or choose another scheme."
        )
    fields = {
        "scheme_source": scheme.source,
        "settings": asdict(settings),
        **column_fields(corpus, split, group),
    }
    name = f"{corpus.name[:120]}, KSAT with {scheme.name[:60]}"
    with transaction.atomic():
        Corpus.objects.select_for_update().get(pk=corpus.pk)
        if scheme.sensitive:
            mark_sensitive(corpus=corpus, actor=actor)
        # A double click finds the first click's run.
        if known := corpus.ksat_runs.filter(job__state__in=Job.UNFINISHED, **fields).first():
            return known
        run = KsatRun.objects.create(
            project=corpus.project,
            name=unused_name(KsatRun, corpus.project, name),
            corpus=corpus,
            job=submit_job(project=corpus.project, kind="ksat"),
            **fields,
        )
        audit(actor, "Started training KSAT.", run)
        return run


def try_text(run: KsatRun, text: str) -> tuple[Reading, bytes]:
    """What the first fold's model makes of a new text, and its vectors as a prediction has them."""
    check_finished(run)
    if not run.folder:
        raise Refused("This run kept no weights. Train KSAT again.")
    with one_try_at_a_time(), TemporaryDirectory() as scratch, TorchProcess() as child:
        fetch_folder(f"{run.folder}/fold-0", Path(scratch))
        found = child.call("ksat_read_text", folder=scratch, text=text)
    return Reading(**found["reading"]), b64decode(found["vectors"])


def delete_run(*, run: KsatRun, actor: Actor = COMMAND) -> None:
    with transaction.atomic():
        run = KsatRun.objects.select_for_update().get(pk=run.pk)
        if sets_of(run).exists():
            raise Refused("Explanations were built from this run. Delete them first.")
        if run.folder:
            transaction.on_commit(partial(delete_folder, run.folder))
        withdraw_result(run.job)
        KsatRun.objects.filter(pk=run.pk).update(result=None, folder="")
    delete_in_turns(run.predictions.all())
    with transaction.atomic():
        audit(actor, "Deleted the KSAT run.", run)
        cancel_job(job=run.job, actor=None)
        run.delete()

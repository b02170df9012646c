"""An experiment's jobs. The corpus is tagged once; any worker can then take any fold."""

import gzip
import json

from django.conf import settings
from django.core.files.base import ContentFile
from joblib import cpu_count

from evaluation.corpora.frames import corpus_columns, corpus_frame
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.queue import submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.models.experiments import Experiment, ExperimentFold
from modeling.comparison.plan import Plan
from modeling.progress import portion


def run(running: RunningJob) -> None:
    if fold := ExperimentFold.objects.filter(job=running.job).first():
        _run_fold(running, fold)
    else:
        _tag(running, Experiment.objects.get(job=running.job))


def _tag(running: RunningJob, experiment: Experiment) -> None:
    with TorchProcess() as child:
        tagged = child.call(
            "tag_corpus",
            progress=running.report,
            corpus=corpus_columns(experiment.corpus),
            knowledge=experiment.knowledge,
        )
    content = json.dumps({"format_version": 1, "spans": tagged["spans"]}).encode()
    experiment.tags.save(f"{experiment.pk}.json.gz", ContentFile(gzip.compress(content)), False)
    experiment.statistics = tagged["statistics"]
    with running.finishing():
        experiment.save(update_fields=["tags", "statistics"])
        for repeat, fold in Plan(**experiment.plan).splits():
            job = submit_job(project=experiment.project, kind="experiment")
            experiment.folds.create(repeat=repeat, fold=fold, job=job)


def _run_fold(running: RunningJob, fold: ExperimentFold) -> None:
    experiment = fold.experiment
    finished = set(experiment.runs.values_list("key", flat=True))
    plan = Plan(**experiment.plan)
    runs = plan.runs(experiment.corpus.size)
    ours = [run for run in runs if (run.repeat, run.fold) == (fold.repeat, fold.fold)]
    waiting = [run for run in ours if run.key not in finished]
    with experiment.tags.open("rb") as file:
        spans = json.loads(gzip.decompress(file.read()))["spans"]

    def keep(key: str, result: dict) -> None:
        running.check()
        experiment.runs.get_or_create(key=key, defaults={"result": result})

    with TorchProcess() as child:
        child.call(
            "run_models",
            progress=portion(running.report, 1 - len(waiting) / len(ours), 1),
            on_part=keep,
            corpus=corpus_frame(experiment.corpus, plan.split, plan.group).to_dict("list"),
            spans=spans,
            source=experiment.knowledge["source"],
            plan=experiment.plan,
            runs=waiting,
            # The embedded server takes one fold at a time, and a worker several.
            workers=cpu_count() if settings.EMBEDDED_JOBS else 1,
        )

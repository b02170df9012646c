"""The whole paper in one go. Every step reuses what an earlier run finished."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File
from django.core.files.base import ContentFile

from evaluation.core.projects import DEMO_PROJECT, project_named
from evaluation.corpora.frames import own_columns
from evaluation.corpora.uploads import import_corpus
from evaluation.jobs.queue import retry_job
from evaluation.management.base import wait_for
from evaluation.models import Corpus, ExplanationSet, Job, Study, Training
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import launch_study
from evaluation.studies.progress import study_progress
from evaluation.training.crossfit import start_training
from evaluation.training.explanations import build_explanations
from evaluation.workflows.rehearsal import start_rehearsal
from modeling.demo_corpus import demo_corpus
from modeling.sampling import ShortSample

DEMO_CORPUS = "WordNet definitions"
DEMO_NOTE = (
    "The documents are WordNet's definitions, and the concepts come from WordNet too. "
    "Sharing a source flatters KW-ATTN."
)


@dataclass(frozen=True)
class Demo:
    rehearsal: Study
    open_study: Study


def run_demo(
    path: Path | None,
    *,
    items: int,
    text_column: str,
    label_column: str,
    say: Callable[[str], None],
) -> Demo:
    say("1/4 Reading the corpus")
    corpus = _corpus(path, text_column, label_column)
    say(f"2/4 Tagging {corpus.size:,} documents with concepts, and training ATTN and KW-ATTN")
    training = corpus.trainings.last() or start_training(corpus=corpus, **own_columns(corpus).names)
    _finish(training.job)
    say("3/4 Drawing the items and building their explanations")
    explanations = training.explanation_sets.filter(recipe__items=items).last() or _explain(
        training, items
    )
    for note in explanations.notes:
        say(f"    {note}")
    say("4/4 Simulated raters are taking the study")
    open_study = _open_study(explanations)
    rehearsal = explanations.studies.filter(simulated=True).last() or start_rehearsal(
        study=open_study
    )
    assert rehearsal.rehearsal_job
    _finish(rehearsal.rehearsal_job)
    rehearsal.refresh_from_db()
    return Demo(rehearsal=rehearsal, open_study=open_study)


def _corpus(path: Path | None, text_column: str, label_column: str) -> Corpus:
    project = project_named(DEMO_PROJECT)
    if path:
        with path.open("rb") as file:
            return import_corpus(
                project=project, file=File(file), text_column=text_column, label_column=label_column
            )
    known = Corpus.objects.filter(project=project, note=DEMO_NOTE, size__gt=0).first()
    return known or import_corpus(
        project=project,
        file=ContentFile(demo_corpus().to_csv(index=False).encode(), name="definitions.csv"),
        name=DEMO_CORPUS,
        note=DEMO_NOTE,
    )


def _finish(job: Job) -> None:
    if not (job.done or job.unfinished):
        retry_job(job=job)
        job.refresh_from_db()
    wait_for(job)


def _explain(training: Training, items: int) -> ExplanationSet:
    try:
        return build_explanations(training=training, items=items)
    except ShortSample:
        # The set's notes name this fallback, and go wherever its results go.
        return build_explanations(training=training, items=items, fallback="nearest")


def _open_study(explanations: ExplanationSet) -> Study:
    study = explanations.studies.filter(simulated=False, state=Study.State.OPEN).last()
    if study and not study_progress(study).full:
        return study
    name = f"Demo on {explanations.name}"[:200]
    return launch_study(study=create_study(explanations=explanations, name=name))

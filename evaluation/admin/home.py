"""The home page: the path from a corpus or a table to a result, and the next step on it."""

from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from evaluation.admin.access import is_administrator
from evaluation.admin.pages import page, route, visible
from evaluation.models import Corpus, ExplanationSet, Membership, Study, Training
from evaluation.models.attribution import AttributionRun
from evaluation.models.ksat import KsatRun
from evaluation.models.projects import ProjectRecord
from evaluation.studies.progress import study_progress

PATH = [
    ("Bring a corpus", "A table of documents and their labels."),
    ("Train the models", "ATTN and KW-ATTN, with concepts from WordNet."),
    ("Read the explanations", "Every kind, side by side, for each item."),
    ("Design the study", "Start from the paper's preset, and preview it."),
    ("Collect answers", "Send the link, and watch the study fill."),
    ("Get the results", "Table 8, the full report and the raw answers."),
]
# A table needs no corpus and no models, so it joins the path at the third step.
TABLE_PATH = [
    ("Bring a table", "A row for each item under each condition."),
    ("Design the study", "Choose what raters see and are asked, and preview it."),
    PATH[4],
    ("Get the results", "The full report and the raw answers."),
]


@dataclass(frozen=True)
class NextStep:
    number: int
    button: str
    link: str


def home(request: HttpRequest) -> HttpResponse:
    newest = [
        record
        for records in (
            visible(request, Corpus),
            visible(request, Training),
            visible(request, KsatRun),
            visible(request, AttributionRun).filter(explanations=None),
            visible(request, ExplanationSet),
            visible(request, Study).filter(simulated=False),
        )
        if (record := records.first())
    ]
    latest = max(newest, key=lambda record: record.created_at, default=None)
    studies = [(study, study_progress(study)) for study in visible(request, Study)[:6]]
    unconfirmed = Membership.objects.filter(spending_unconfirmed=True)
    stimuli = latest.explanations if isinstance(latest, Study) else latest
    from_table = isinstance(stimuli, ExplanationSet) and stimuli.is_table
    path, step = TABLE_PATH if from_table else PATH, _next_step(latest)
    return page(
        request,
        "home",
        "Home",
        unconfirmed=unconfirmed if is_administrator(request) else [],
        path=path,
        from_table=from_table,
        latest=latest,
        step=replace(step, number=step.number - len(PATH) + len(path)),
        studies=studies,
    )


def _next_step(latest: ProjectRecord | None) -> NextStep:
    if latest is None:
        return NextStep(1, "Upload a corpus", reverse("corpus-upload"))
    link = latest.get_absolute_url()
    match latest:
        case Corpus(imported=False):
            return NextStep(1, "Choose its columns", link)
        case Corpus(label_column=""):
            return NextStep(3, "Explain a model", link)
        case Corpus():
            return NextStep(2, "Train the models", link)
        case Training() | KsatRun() if not latest.job.done:
            return NextStep(2, "See the training", link)
        case AttributionRun():
            return NextStep(3, "See the work", link)
        case Training() | KsatRun():
            return NextStep(3, "Build the explanations", link)
        case ExplanationSet(is_table=True):
            return NextStep(4, "Create a study", reverse("study-create", args=[latest.pk]))
        case Study(is_draft=True):
            return NextStep(4, "Preview and launch", link)
        case Study(is_open=True) if not study_progress(latest).full:
            return NextStep(5, "Watch it fill", link)
        case Study():
            return NextStep(6, "See the results", reverse("study-results", args=[latest.pk]))
    return NextStep(3, "Read them, then create a study", link)


routes = [
    route("", home, "home"),
]

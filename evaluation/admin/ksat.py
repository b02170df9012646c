from django.db.models import F
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect

from evaluation.admin.access import is_administrator
from evaluation.admin.ksat_forms import ItemsForm, RunForm
from evaluation.admin.pages import (
    action,
    actor_of,
    attachment,
    explains_refusals,
    fetch,
    logged_download,
    page,
    paged,
    posted,
    refusals_on,
    route,
    visible,
)
from evaluation.admin.training import TextForm
from evaluation.models import Corpus, Job
from evaluation.models.ksat import KsatRun
from evaluation.training.ksat.explanations import (
    attn_trainings,
    build_with_attn,
    candidates_with_attn,
    sets_of,
    start_attn,
    unfinished_attn,
)
from evaluation.training.ksat.figure import figure_of, figure_of_new
from evaluation.training.ksat.runs import delete_run, start_run, try_text
from modeling.ksat.scheme import SHIPPED
from modeling.ksat.table import method_of, table_rows


def index(request: HttpRequest) -> HttpResponse:
    return page(
        request,
        "ksat/list",
        "KSAT",
        records=paged(request, visible(request, KsatRun).select_related("job")),
        corpora=visible(request, Corpus).filter(size__gt=0)[:20],
    )


@explains_refusals
def create(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = fetch(request, Corpus, pk)
    if not corpus.imported:
        return redirect(corpus)
    form = RunForm(
        posted(request), request.FILES or None, corpus=corpus, folders=is_administrator(request)
    )
    if form.is_valid():
        with refusals_on(form):
            return redirect(start_run(corpus=corpus, actor=actor_of(request), **form.arguments()))
    return page(request, "ksat/create", "Train KSAT", corpus=corpus, form=form)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = fetch(request, KsatRun, pk)
    form = ItemsForm(posted(request), run=run)
    if rival := run.job.done and attn_trainings(run).first():
        form.fit_to(candidates_with_attn(run, rival))
    if form.is_valid():
        with refusals_on(form):
            return redirect(build_with_attn(run=run, actor=actor_of(request), **form.cleaned_data))
    context = {"run": run, "form": form, "sets": sets_of(run), "has_attn": rival}
    if run.result:
        scheme, folds = run.scheme, run.result["annotation"]
        predictions = run.predictions.select_related("document").order_by("document__number")
        if only_mistakes := "mistakes" in request.GET:
            predictions = predictions.exclude(outcome=F("true_outcome"))
        shown = paged(request, predictions.defer("reading", "vectors"), size=15)
        context |= {
            "attn": unfinished_attn(run),
            "rows": table_rows(run.result),
            "method": method_of(run.result),
            "by_verdict": folds[0].get("annotator") == "verdict",
            "sizes": [fold["fragment_size"] for fold in folds],
            "concepts": [
                (concept, [fold["thresholds"][number] for fold in folds])
                for number, concept in enumerate(scheme.concepts)
            ],
            "only_mistakes": only_mistakes,
            "records": shown,
            "posts": [
                (each, scheme.outcomes[each.true_outcome], scheme.outcomes[each.outcome])
                for each in shown
            ],
        }
    return page(request, "ksat/run", run, **context)


def post(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    run = fetch(request, KsatRun, pk)
    prediction = get_object_or_404(
        run.predictions, document__number=number, run__job__state=Job.State.DONE
    )
    figure = figure_of(prediction)
    return page(request, "ksat/post", f"Post {number}", run=run, **figure)


def try_a_text(request: HttpRequest, pk: int) -> HttpResponse:
    run = fetch(request, KsatRun, pk)
    form, figure = TextForm(posted(request)), {}
    if form.is_valid():
        with refusals_on(form):
            figure = figure_of_new(run, *try_text(run, form.cleaned_data["text"]))
    return page(request, "ksat/try", "Try a text", run=run, form=form, **figure)


@action
def train_attn(request: HttpRequest, pk: int) -> HttpResponse:
    run = fetch(request, KsatRun, pk)
    start_attn(run=run, actor=actor_of(request))
    return redirect(run)


def scheme_file(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    run = fetch(request, KsatRun, pk)
    return logged_download(
        request, run, [run.scheme_source], f"scheme-{pk}.toml", "application/toml"
    )


def example(request: HttpRequest) -> StreamingHttpResponse:
    return attachment([SHIPPED["restaurants"].read_bytes()], "scheme.toml", "application/toml")


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_run(run=fetch(request, KsatRun, pk), actor=actor_of(request))
    return redirect("ksatrun-list")


routes = [
    route("ksat/", index, "ksatrun-list"),
    route("ksat/scheme.toml", example, "ksat-example"),
    route("corpora/<int:pk>/ksat/", create, "ksatrun-create"),
    route("ksat/<int:pk>/", detail, "ksatrun"),
    route("ksat/<int:pk>/posts/<int:number>/", post, "ksatrun-post"),
    route("ksat/<int:pk>/try/", try_a_text, "ksatrun-try"),
    route("ksat/<int:pk>/attn/", train_attn, "ksatrun-attn"),
    route("ksat/<int:pk>/scheme.toml", scheme_file, "ksatrun-scheme"),
    route("ksat/<int:pk>/delete/", delete, "ksatrun-delete"),
]

from mimetypes import guess_type
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from evaluation.admin.pages import (
    action,
    actor_of,
    explains_refusals,
    fetch,
    logged_download,
    page,
    paged,
    posted,
    refusals_on,
    reload_the_page,
    route,
    visible,
)
from evaluation.admin.training import ModelsForm
from evaluation.models import Corpus, Job
from evaluation.models.experiments import Experiment
from evaluation.training.crossfit import MAX_FOLDS
from evaluation.training.experiments import services
from evaluation.training.experiments.exports import exports
from modeling.comparison.plan import PAPER_GRID, Plan
from modeling.comparison.tables import tables

_FIGURES = {
    "learning-curve": "Learning curve: mean macro-F1, with one standard deviation",
    "figure2": "Figure 2. Each concept's attention over its occurrences in test documents",
}


class ExperimentForm(ModelsForm):
    folds = forms.IntegerField(
        initial=10,
        min_value=2,
        max_value=MAX_FOLDS,
        help_text="With ten, each run trains on 80%, stops early on 10% and is tested on 10%.",
    )
    max_folds = forms.IntegerField(
        label="Folds to run", required=False, min_value=1, help_text="All, if left empty."
    )
    repeats = forms.IntegerField(
        initial=1, min_value=1, max_value=10, help_text="The paper has 10."
    )
    sizes = forms.RegexField(
        r"^[1-9]\d{0,8}([, ]+[1-9]\d{0,8})*$",
        label="Sizes for a learning curve",
        required=False,
        strip=True,
        max_length=200,
        help_text="Numbers of documents, such as 2500 5000.",
        error_messages={"invalid": "Write whole numbers such as 2500 5000."},
    )
    grid = forms.BooleanField(
        label="Search the paper's grid",
        required=False,
        help_text="84 settings on each fold's development set, so 84 times the work.",
    )

    def plan(self) -> Plan:
        chosen = self.cleaned_data
        return Plan(
            sizes=[int(size) for size in chosen["sizes"].replace(",", " ").split()],
            grid=PAPER_GRID if chosen["grid"] else {},
            **self.settings(),
            **{name: chosen[name] for name in ("folds", "max_folds", "repeats")},
        )


def index(request: HttpRequest) -> HttpResponse:
    experiments = visible(request, Experiment).defer("knowledge").select_related("job")
    return page(
        request,
        "experiments/list",
        "Experiments",
        records=paged(request, experiments.prefetch_related("folds__job")),
        corpora=visible(request, Corpus).filter(size__gt=0)[:20],
    )


def create(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = fetch(request, Corpus, pk)
    if not corpus.imported:
        return redirect(corpus)
    form = ExperimentForm(posted(request), request.FILES or None, corpus=corpus)
    if form.is_valid():
        with refusals_on(form):
            plan, knowledge = form.plan(), form.chosen_knowledge(corpus)
            return redirect(
                services.start_experiment(
                    corpus=corpus, plan=plan, knowledge=knowledge, actor=actor_of(request)
                )
            )
    title = f"Compare models on {corpus}"
    return page(request, "experiments/form", title, form=form, submit="Start the experiment")


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    experiment = fetch(request, Experiment, pk)
    context = _progress(experiment)
    if experiment.statistics:
        summary = services.experiment_summary(experiment)
        files = exports(summary)
        figures = {name: title for name, title in _FIGURES.items() if f"{name}.png" in files}
        context |= {"tables": tables(summary), "figures": figures}
    return page(request, "experiments/detail", experiment, **context)


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled. The page reloads whenever a job has ended, to show its results."""
    context = _progress(fetch(request, Experiment, pk))
    if request.GET.get("ended") != str(context["ended"]):
        return reload_the_page()
    return render(request, "researcher/experiments/progress.html", context)


def _progress(experiment: Experiment) -> dict[str, Any]:
    folds = [fold.job for fold in experiment.folds.select_related("job")]
    jobs = [experiment.job, *folds]
    return {
        "experiment": experiment,
        "unfinished": any(job.unfinished for job in jobs),
        "ended": sum(not job.unfinished for job in jobs),
        "folds": len(folds),
        "folds_done": sum(job.done for job in folds),
        "fraction": sum(job.progress for job in folds or jobs) / len(folds or jobs),
        "running": [job for job in jobs if job.state == Job.State.RUNNING],
        "failures": sorted({job.message for job in jobs if job.state == Job.State.FAILED}),
    }


@explains_refusals
def download(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    experiment = fetch(request, Experiment, pk)
    files = exports(services.experiment_summary(experiment))
    if name not in files:
        raise Http404
    if name.endswith(".png"):
        return HttpResponse(files[name](), "image/png")
    kind = guess_type(name)[0] or "text/plain"
    return logged_download(request, experiment, [files[name]()], name, kind)


@action
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    services.stop_experiment(experiment=fetch(request, Experiment, pk), actor=actor_of(request))
    return redirect("experiment", pk)


@action
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    services.resume_experiment(experiment=fetch(request, Experiment, pk), actor=actor_of(request))
    return redirect("experiment", pk)


@action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_experiment(experiment=fetch(request, Experiment, pk), actor=actor_of(request))
    return redirect("experiment-list")


routes = [
    route("experiments/", index, "experiment-list"),
    route("corpora/<int:pk>/compare/", create, "experiment-create"),
    route("experiments/<int:pk>/", detail, "experiment"),
    route("experiments/<int:pk>/progress/", progress, "experiment-progress"),
    route("experiments/<int:pk>/files/<str:name>", download, "experiment-download"),
    route("experiments/<int:pk>/stop/", stop, "experiment-stop"),
    route("experiments/<int:pk>/resume/", resume, "experiment-resume"),
    route("experiments/<int:pk>/delete/", delete, "experiment-delete"),
]

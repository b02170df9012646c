"""Changing the name of a corpus, or of anything made from one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from evaluation.admin.pages import action, actor_of, fetch, route
from evaluation.core.names import rename
from evaluation.models import Corpus, ExplanationSet, Training
from evaluation.models.experiments import Experiment
from evaluation.models.ksat import KsatRun
from evaluation.models.projects import ProjectRecord


def _route(folder: str, model: type[ProjectRecord]) -> URLPattern:
    @action
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        record = fetch(request, model, pk)
        rename(record=record, name=request.POST.get("name", ""), actor=actor_of(request))
        return redirect(record)

    return route(f"{folder}/<int:pk>/rename/", view, f"{model._meta.model_name}-rename")


routes = [
    _route("corpora", Corpus),
    _route("models", Training),
    _route("experiments", Experiment),
    _route("ksat", KsatRun),
    _route("explanations", ExplanationSet),
]

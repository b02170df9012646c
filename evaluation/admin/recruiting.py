from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.pages import action, fetch, route
from evaluation.models import Study
from evaluation.studies.launch import launch_study
from evaluation.studies.rehearsal import start_rehearsal


@action
def launch(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(launch_study(study=fetch(request, Study, pk)))


@action
def rehearse(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(start_rehearsal(study=fetch(request, Study, pk)))


routes = [
    route("studies/<int:pk>/launch/", launch, "study-launch"),
    route("studies/<int:pk>/rehearse/", rehearse, "study-rehearse"),
]

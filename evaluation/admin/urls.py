from django.contrib import admin
from django.urls import URLPattern, path

from evaluation.admin import corpora, explanations, home, jobs, preview, results, studies, training
from evaluation.admin.pages import View


def route(address: str, view: View, name: str) -> URLPattern:
    return path(address, admin.site.admin_view(view), name=name)


urlpatterns = [
    route("", home.home, "home"),
    route("corpora/", corpora.index, "corpus-list"),
    route("corpora/upload/", corpora.upload, "corpus-upload"),
    route("corpora/<int:pk>/", corpora.detail, "corpus"),
    route("corpora/<int:pk>/delete/", corpora.delete, "corpus-delete"),
    route("models/", training.index, "training-list"),
    route("models/<int:pk>/", training.detail, "training"),
    route("models/<int:pk>/delete/", training.delete, "training-delete"),
    route("explanations/", explanations.index, "explanationset-list"),
    route("explanations/<int:pk>/", explanations.detail, "explanationset"),
    route("explanations/<int:pk>/delete/", explanations.delete, "explanationset-delete"),
    route("explanations/<int:pk>/study/", studies.create, "study-create"),
    route("studies/", studies.index, "study-list"),
    route("studies/<int:pk>/", studies.detail, "study"),
    route("studies/<int:pk>/progress/", studies.progress, "study-progress"),
    route("studies/<int:pk>/edit/", studies.edit, "study-edit"),
    route("studies/<int:pk>/preview/", preview.preview, "study-preview"),
    route("studies/<int:pk>/launch/", studies.launch, "study-launch"),
    route("studies/<int:pk>/rehearse/", studies.rehearse, "study-rehearse"),
    route("studies/<int:pk>/close/", studies.close, "study-close"),
    route("studies/<int:pk>/copy/", studies.copy, "study-copy"),
    route("studies/<int:pk>/delete/", studies.delete, "study-delete"),
    route("studies/<int:pk>/results/", results.table, "study-results"),
    route("studies/<int:pk>/files/<str:name>", results.download, "study-download"),
    route("jobs/<int:pk>/", jobs.progress, "job"),
    route("jobs/<int:pk>/cancel/", jobs.cancel, "job-cancel"),
    route("jobs/<int:pk>/retry/", jobs.retry, "job-retry"),
]

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse

from analysis.table8 import PUBLISHED
from evaluation.admin.pages import attachment, explains_refusals, fetch, page, route
from evaluation.models import Study
from evaluation.reports.downloads import DOWNLOADS, check_has_results
from evaluation.reports.results import study_table8


@explains_refusals
def table(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    check_has_results(study)
    return page(
        request,
        "reports/results",
        f"Results of {study}",
        study=study,
        table=study_table8(study),
        published=PUBLISHED,
        downloads=DOWNLOADS,
    )


@explains_refusals
def download(request: HttpRequest, pk: int, name: str) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    if name not in DOWNLOADS:
        raise Http404
    check_has_results(study)
    filename = f"{'simulated-' if study.simulated else ''}study-{study.pk}-{name}"
    file = DOWNLOADS[name]
    return attachment(file.lines(study), filename, f"{file.content_type}; charset=utf-8")


routes = [
    route("studies/<int:pk>/results/", table, "study-results"),
    route("studies/<int:pk>/files/<str:name>", download, "study-download"),
]

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from analysis.table8 import PUBLISHED
from evaluation.admin.pages import explains_refusals, fetch, page
from evaluation.models import Study
from evaluation.studies.downloads import DOWNLOADS, check_has_results
from evaluation.studies.results import study_table8


@explains_refusals
def table(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    check_has_results(study)
    return page(
        request,
        "results",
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
    return StreamingHttpResponse(
        DOWNLOADS[name].lines(study),
        content_type=f"{DOWNLOADS[name].content_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )

from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from analysis.any_file import Columns
from analysis.report.pages import to_html_fragment
from evaluation.admin.pages import route
from evaluation.errors import USER_ERRORS
from evaluation.reports.power import PowerForm


@require_POST
def power(request: HttpRequest) -> HttpResponse:
    """The study form's panel asks; the answer is a piece of a page."""
    outcome = request.POST.get("outcome", "").strip()
    columns = Columns(outcomes=[outcome] if outcome else [])
    try:
        report = PowerForm(request.POST).report(request.FILES.get("pilot"), columns)  # type: ignore[arg-type]
    except USER_ERRORS as error:
        return HttpResponse(format_html('<p class="note error" role="alert">{}</p>', error))
    return HttpResponse(to_html_fragment(report.document(with_chart=True)))


routes = [route("power/", power, "power")]

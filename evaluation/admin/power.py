from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from analysis.any_file import Columns
from analysis.presets import is_pred
from analysis.report.pages import to_html_fragment
from evaluation.admin.pages import route
from evaluation.errors import USER_ERRORS
from evaluation.reports.power import PowerForm


@require_POST
def power(request: HttpRequest) -> HttpResponse:
    """The study form's panel asks; the answer is a piece of a page."""
    outcome = request.POST.get("outcome", "").strip()
    columns = Columns(outcomes=[outcome] if outcome else [])
    given, pilot = request.POST.dict(), request.FILES.get("pilot")
    measured = outcome if pilot and outcome else request.POST.get("main_outcome", "")
    if not is_pred(measured):
        given.pop("foil_share", None)
    try:
        report = PowerForm(given).report(pilot, columns)  # type: ignore[arg-type]
    except USER_ERRORS as error:
        return HttpResponse(format_html('<p class="note error" role="alert">{}</p>', error))
    document = report.document(with_chart=True)
    if advice := {"over_reliance": "wrong", "under_reliance": "right"}.get(measured):
        caution = (
            f"Only items with {advice} advice bear on this outcome. The figures below assume that "
            "every item is one; with others among them, power is lower."
        )
        document.sections[0].blocks.insert(0, caution)
    return HttpResponse(to_html_fragment(document))


routes = [route("power/", power, "power")]

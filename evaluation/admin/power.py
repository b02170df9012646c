"""Power and cost: a page of its own."""

from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from analysis.any_file import Columns
from analysis.report.pages import to_html_fragment
from evaluation.admin.pages import page, route
from evaluation.errors import USER_ERRORS
from evaluation.reports.power import PowerForm, outcome_named

_GROUPS = {
    "What you want to find": ["kind", "difference", "sd", "target"],
    "The design": ["conditions", "raters", "block_size", "items", "waves", "practice", "checks"],
    "Pay and time": ["hourly_pay", "fee", "seconds", "other_seconds", "minutes"],
}


def power(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _answer(request)
    form = PowerForm(auto_id="power_%s")
    groups = {heading: [form[name] for name in names] for heading, names in _GROUPS.items()}
    return page(request, "reports/power", "Power and cost", form=form, groups=groups)


def _answer(request: HttpRequest) -> HttpResponse:
    """A piece of a page, so that the form keeps its pilot file."""
    named, main = (request.POST.get(name, "").strip() for name in ("outcome", "main_outcome"))
    try:
        report = PowerForm(request.POST.dict()).report(
            request.FILES.get("pilot"),  # type: ignore[arg-type]
            Columns(outcomes=[named] if named else []),
            outcome_named(main) if main else None,
        )
    except USER_ERRORS as error:
        return HttpResponse(format_html('<p class="note error" role="alert">{}</p>', error))
    return HttpResponse(to_html_fragment(report.document(with_chart=True)))


routes = [route("power/", power, "power")]

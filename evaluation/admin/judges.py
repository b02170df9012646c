"""Having a language model take a study, and comparing it with the study's people."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.safestring import mark_safe

from analysis.report.pages import to_html_fragment
from evaluation.admin.pages import (
    actor_of,
    explains_refusals,
    fetch,
    logged_download,
    page,
    posted,
    refusals_on,
    require_spending,
    route,
)
from evaluation.errors import Refused
from evaluation.judging.results import FILE, compare_judges, judge_summaries, judges_csv
from evaluation.judging.runs import set_up_judge, site_endpoint
from evaluation.judging.screens import distinct_trials, judge_screens, require_judgeable
from evaluation.models import Study
from hits.chat import checked_address
from hits.recruiter import Declined


def _amount(label: str, help_text: str = "", **options: Any) -> forms.DecimalField:
    return forms.DecimalField(label=label, help_text=help_text, min_value=0, **options)


class JudgeForm(forms.Form):
    model = forms.CharField(help_text="As the server names it.", max_length=200)
    input_price = _amount("Price of a million input tokens", "0 if the model is free.")
    output_price = _amount("Price of a million output tokens")
    cap = _amount("Cap", "The most that this model may spend on this study in all.", required=False)
    screens = forms.IntegerField(
        help_text="A few, to try the model. Empty means all.", min_value=1, required=False
    )
    max_tokens = forms.IntegerField(
        label="Most tokens in a reply",
        help_text="Empty means 500. A model that reasons needs thousands.",
        required=False,
    )


@explains_refusals
def judges(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    latest = study.judges.last()
    form = JudgeForm(
        posted(request), initial=latest.settings | {"screens": None} if latest else None
    )
    if form.is_valid():
        require_spending(request, study.project)
        with refusals_on(form):
            set_up_judge(
                study=study,
                settings=form.cleaned_data,
                endpoint=site_endpoint(),
                as_job=True,
                actor=actor_of(request),
            )
            return redirect("study-judges", pk)
    summaries = judge_summaries(study)
    context: dict[str, Any] = {
        "summaries": summaries,
        "has_answers": any(each["answered"] for each in summaries),
        "working": study.judges.exclude(job=None).select_related("job"),
    }
    try:
        require_judgeable(study)
        trials = distinct_trials(study)
        context |= {"trials": len(trials), "example": next(judge_screens(study, trials)).messages}
        context["host"] = site_endpoint() and urlsplit(checked_address(site_endpoint())).netloc
    except (Refused, Declined) as refusal:
        context["problem"] = refusal
    if "compare" in request.GET:
        # The report's own templates escape everything in it.
        context["sections"] = mark_safe(to_html_fragment(compare_judges(study)[1]))
    return page(request, "judges", f"Model judges of {study}", study=study, form=form, **context)


@explains_refusals
def download(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = fetch(request, Study, pk)
    name, kind = f"study-{pk}-{FILE}", "text/csv; charset=utf-8"
    return logged_download(request, study, judges_csv(study), name, kind)


routes = [
    route("studies/<int:pk>/judges/", judges, "study-judges"),
    route("studies/<int:pk>/judges.csv", download, "study-judges-file"),
]

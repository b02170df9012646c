"""`analyze` as a page. The file is read and answered; nothing is stored."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.safestring import mark_safe

from analysis.any_file import Columns, analyse_file
from analysis.ratings import parse_scores
from analysis.report import FILES, build_report
from analysis.report.pages import to_html_fragment
from evaluation.admin.pages import attachment, page, posted, refusals_on, route
from evaluation.admin.results import with_charset


def _column(label: str, default: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": default})
    return forms.CharField(label=label, required=False, widget=widget)


class AnalyzeForm(forms.Form):
    file = forms.FileField(
        help_text="A table with one answer on each row, an MTurk batch, or a replication archive."
    )
    baseline = forms.CharField(
        required=False, help_text="The condition to compare the rest with. Leave empty for a list."
    )
    worker = _column("Rater's column", "worker, or WorkerId")
    item = _column("Item's column", "item, or HITId")
    condition = _column("Condition's column", "condition")
    outcome = _column("Outcome's column", "value")
    scores = forms.CharField(
        label="Scores for answers in words",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "Agree=4"}),
        help_text="One on each line. Yes and No need none.",
    )
    margin = forms.FloatField(label="Equivalence margin", required=False)
    all_pairs = forms.BooleanField(label="Compare every pair", required=False)


def analyze(request: HttpRequest) -> Any:
    form = AnalyzeForm(posted(request), request.FILES or None)
    shown: dict[str, Any] = {}
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            result = analyse_file(
                given["file"],
                baseline=given["baseline"],
                columns=Columns(
                    worker=given["worker"],
                    item=given["item"],
                    condition=given["condition"],
                    outcomes=[given["outcome"]] if given["outcome"] else [],
                    scores=parse_scores(given["scores"].splitlines()),
                ),
                all_pairs=given["all_pairs"],
                equivalence_margin=given["margin"],
            )
            document = build_report(result.findings, result.record)
            if wanted := FILES.get(name := request.POST.get("download", "")):
                filename = f"{'simulated-' * document.simulated}{name}"
                return attachment(
                    [wanted.write(document)], filename, with_charset(wanted.content_type)
                )
            # The report's own templates escape everything in it.
            shown = {"document": document, "sections": mark_safe(to_html_fragment(document))}
    return page(request, "reports/analyze", "Analyze a file", form=form, files=FILES, **shown)


routes = [route("analyze/", analyze, "analyze")]

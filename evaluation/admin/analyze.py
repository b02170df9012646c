"""`analyze` as a page. The file is read and answered; nothing is stored."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import mark_safe

from analysis.any_file import Options, Preview, analyse_file, preview_file, read_any
from analysis.errors import InputError
from analysis.plan import AnalysisPlan
from analysis.preview import ARCHIVE
from analysis.report import FILES, Document, build_report
from analysis.report.pages import to_html_fragment
from evaluation.admin.analyze_form import AnalyzeForm
from evaluation.admin.pages import attachment, page, posted, route
from evaluation.admin.results import with_charset

_ROWS, _COLUMNS = 5, 40


def analyze(request: HttpRequest) -> Any:
    """A POST with `preview` only looks at the file, and one with `download` gives that format."""
    form = AnalyzeForm(posted(request), request.FILES or None)
    shown: dict[str, Any] = {}
    try:
        if form.is_valid():
            preview = preview_file(form.cleaned_data["file"])
            shown = {"preview": preview, **_glimpse(preview)}
            if "preview" in request.POST:
                _offer(request, form, preview)
            else:
                document = _report(request, form, preview)
                if wanted := FILES.get(name := request.POST.get("download", "")):
                    filename = f"{'simulated-' * document.simulated}{name}"
                    kind = with_charset(wanted.content_type)
                    return attachment([wanted.write(document)], filename, kind)
                # The report's own templates escape everything in it.
                shown |= {"document": document, "sections": mark_safe(to_html_fragment(document))}
    except InputError as error:
        form.refuse(str(error), error.option)
    return page(request, "reports/analyze", "Analyze a file", form=form, files=FILES, **shown)


def _report(request: HttpRequest, form: AnalyzeForm, preview: Preview) -> Document:
    form.offer(preview, None)
    _rewind(request)
    result = analyse_file(form.cleaned_data["file"], form.options(preview.suggested), flags=False)
    form.offer(preview, result.findings.plan)
    return build_report(result.findings, result.record)


def _offer(request: HttpRequest, form: AnalyzeForm, preview: Preview) -> None:
    """The conditions depend on the columns that are chosen, so the file is read with those."""
    plan: AnalysisPlan | None = None
    with suppress(InputError):
        options = Options() if preview.tool == ARCHIVE else form.options(preview.suggested)
        if request.POST["preview"] == "new":
            options = replace(options, pairwise=preview.suggested.pairwise)
            form.data = form.data.copy()  # type: ignore[attr-defined]
            form.data["pairwise"] = "on" * options.pairwise
        _rewind(request)
        plan = read_any(form.cleaned_data["file"], baseline=None, columns=options)[0].plan
    form.offer(preview, plan)


def _rewind(request: HttpRequest) -> None:
    for upload in request.FILES.values():
        upload.seek(0)  # type: ignore[union-attr]


def _glimpse(preview: Preview) -> dict[str, Any]:
    corner = preview.table.iloc[:_ROWS, :_COLUMNS].fillna("")
    return {
        "header": list(corner.columns),
        "rows": corner.astype(str).to_numpy().tolist(),
        "size": preview.table.shape,
        "is_archive": preview.tool == ARCHIVE,
    }


routes = [route("analyze/", analyze, "analyze")]

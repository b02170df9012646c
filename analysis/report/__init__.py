"""Reports: one document, written as HTML, PDF, LaTeX, Markdown, CSV and xlsx."""

import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from analysis.report import formats, latex, pages
from analysis.report._outcome_tables import worded_scale
from analysis.report.contents import build_report
from analysis.report.document import Document
from analysis.report.record import Record

__all__ = ["FILES", "Document", "Record", "build_report", "worded_scale", "write_formats"]


@dataclass(frozen=True)
class Format:
    title: str
    content_type: str
    write: Callable[[Document], bytes]


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    """Undated, so that the same files give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _csv_files(document: Document) -> bytes:
    simulated = document.simulated
    return zipped({f"{t.key}.csv": formats.to_csv(t, simulated=simulated) for t in document.tables})


_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FILES = {
    "report.pdf": Format("PDF", "application/pdf", pages.to_pdf),
    "report.html": Format("HTML", "text/html", lambda d: pages.to_html(d).encode()),
    "tables.tex": Format("LaTeX", "text/x-tex", lambda d: latex.tables_latex(d).encode()),
    "tables.md": Format("Markdown", "text/markdown", lambda d: formats.to_markdown(d).encode()),
    "tables.xlsx": Format("Excel", _XLSX, formats.to_xlsx),
    "tables-csv.zip": Format("CSV", "application/zip", _csv_files),
}


def write_formats(document: Document, folder: Path) -> Path:
    """Write each of FILES, and return the path of the web page."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, each in FILES.items():
        (folder / name).write_bytes(each.write(document))
    return folder.resolve() / "report.html"

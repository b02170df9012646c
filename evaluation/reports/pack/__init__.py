"""The reviewer pack: what a paper must say about a study, from its design and what happened."""

from collections.abc import Iterator
from dataclasses import replace

from analysis.findings import Findings
from analysis.report import Document, Record, formats, latex, pages
from analysis.report.document import Block, Entry, Heading, Section, Table
from analysis.report.methods import analysis_paragraph
from analysis.report.verdict import verdict
from evaluation.models import Study
from evaluation.reports.pack.checklist import checklist
from evaluation.reports.pack.criteria import criteria
from evaluation.reports.pack.datasheet import design_entries, ethics_entries
from evaluation.reports.pack.people import People
from evaluation.reports.pack.screens import RaterPage, rater_pages, screens_section

PDF = "pack.pdf"
_PREAMBLE = r"""% Put acl.sty from the ACL style files beside this file, and compile it twice.
% In your own paper, load booktabs and \input the other two files.
\documentclass[11pt]{article}
\usepackage[review]{acl}
\usepackage{times}
\usepackage[T1]{fontenc}
\usepackage{booktabs}
"""
_BODY = r"""\begin{document}
\input{methods}
\appendix
\input{appendix}
\end{document}
"""


def pack_files(
    study: Study, findings: Findings, record: Record, report: Document, workers: set[str]
) -> dict[str, str | bytes]:
    """`workers` are the pseudonyms of the raters whom the findings count."""
    people, shown = People(study, workers), rater_pages(study)
    methods = Section("Human evaluation", [*_methods(findings, record, report)])
    appendix = [
        Section("Raters, pay and deviations", [*_raters(people, record, report)]),
        Section("Responsible NLP checklist: human subjects", checklist(study, people)),
        Section("Human Evaluation Datasheet", [*_datasheet(study, findings, people, shown)]),
        screens_section(study, shown),
    ]
    title = f"Reviewer pack: {study.name}"
    whole = Document(title, [_to_do(appendix, record), methods, *appendix], study.simulated)
    tex = {
        "methods.tex": latex.sections_latex(replace(whole, sections=[methods])),
        "appendix.tex": latex.sections_latex(replace(whole, sections=appendix)),
    }
    return {
        PDF: pages.to_pdf(whole),
        "pack.md": formats.sections_markdown(whole),
        "main.tex": _PREAMBLE + latex.stand_ins("".join(tex.values())) + _BODY,
        **tex,
        **{f"screens/{page.filename}": page.html for page in shown if not page.withheld},
    }


def _to_do(sections: list[Section], record: Record) -> Section:
    entries = [block for each in sections for block in each.blocks if isinstance(block, Entry)]
    gaps = sum(entry.is_open for entry in entries)
    return Section(
        "Before you submit",
        [
            f"{len(entries) - gaps} of the {len(entries)} questions below are answered in full, "
            f"from the frozen design and the study's records. The other {gaps} are marked “To "
            "complete”, because only you know the answer, or part of it.",
            "For anonymous review, check the consent text, the support contacts and the ethics "
            "approval for names.",
            *record.notes,
        ],
    )


def _methods(findings: Findings, record: Record, report: Document) -> Iterator[Block]:
    yield from (record.methods, analysis_paragraph(findings.plan))
    if findings.answers:
        yield " ".join(verdict(findings.outcomes[0], findings.plan)).strip()
        # The first table is the means or the ranking, and the first effects are the main outcome's.
        yield report.tables[0]
        yield from [table for table in report.tables if table.key.endswith("-effects")][:1]
    if record.deviations:
        yield "The study departed from its plan in ways that the appendix lists."


def _raters(people: People, record: Record, report: Document) -> Iterator[Block]:
    yield " ".join(filter(None, [people.recruitment, people.pay, people.audience]))
    tables: list[Table] = [table for table in report.tables if table.key in ("flow", "pay")]
    tables += [people.demographics, people.recruiter_demographics]
    yield from (table for table in tables if table.rows)
    yield Heading("Deviations from the plan")
    yield from record.deviations or ["There were none."]


def _datasheet(
    study: Study, findings: Findings, people: People, shown: list[RaterPage]
) -> Iterator[Block]:
    yield (
        "This follows version 3.0 of the Human Evaluation Datasheet, or HEDS (Belz and Thomson, "
        "2024; arXiv:2412.07940). The numbers are those of its form, and the questions are put "
        "more briefly here."
    )
    yield from design_entries(study, findings, people)
    yield from criteria(study, findings, shown)
    yield from ethics_entries(study)

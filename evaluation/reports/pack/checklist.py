"""Part D of ACL's Responsible NLP Research checklist, which is about human subjects."""

from analysis.report.document import Block, Entry
from evaluation.models import Study
from evaluation.reports.pack.people import People

ETHICS_GAP = "Name the board and its reference, or say why no approval was needed."
PAY_GAP = "Say whether and how they were paid. Nothing was paid through the platform."


def checklist(study: Study, people: People) -> list[Block]:
    design, asked = study.design, people.where_described
    warned = " A content warning came before consent." * bool(design.content_warning)
    return [
        "The numbers are those of part D of the checklist. Its form asks for the section of your "
        "paper that holds each answer.",
        Entry(
            "D1",
            "Are the full instructions given, with any warning of risks?",
            f"Yes: see “Instructions and screens”.{warned}",
        ),
        Entry(
            "D2",
            "How were people recruited and paid, and was the pay adequate where they live?",
            f"{people.recruitment} {people.pay}".strip(),
            "Say why that is adequate where they live." if people.pay else PAY_GAP,
        ),
        Entry(
            "D3",
            "Did people consent to this use of their data?",
            "Each rater agreed to the consent text before any answer was stored. It is the first "
            "page under “Instructions and screens”.",
            "If other people wrote what was rated, say how their consent was handled.",
        ),
        Entry(
            "D4",
            "Did an ethics board approve the study, or exempt it?",
            design.ethics_approval,
            "" if design.ethics_approval else ETHICS_GAP,
        ),
        Entry(
            "D5",
            "Are the raters' demographics and whereabouts reported?",
            f"{people.audience} {asked}".strip(),
            ""
            if people.recruiter_demographics.rows
            else "Add whatever the questionnaire did not ask, such as age and country."
            if asked
            else "No questionnaire asked. Give what you know, or the recruiter's own figures.",
        ),
    ]

from typing import Any

from evaluation.addresses import site_address
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.studies.checks import launch_blockers, launch_warnings
from evaluation.studies.progress import study_progress

HELP = "show how far it has come"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, study)


def show_status(command: StudyplatformCommand, study: Study) -> None:
    progress = study_progress(study)
    link = site_address() + study.entry_path if study.is_open else None
    warnings = [] if study.simulated else launch_warnings(study)
    blockers = launch_blockers(study) if study.is_draft else []
    people = [f"{count:,} {state}" for state, count in progress.people.items() if count]
    lines = [
        f"Study {study.pk}, {study.name}: {study.state}",
        f"  {progress.counted_answers:,} of {progress.planned_answers:,} answers counted"
        + (", all from simulated raters" if study.simulated else ""),
        "  " + ", ".join([f"{progress.blocks:,} places", *people]),
        *(f"Warning: {warning}" for warning in warnings),
        *(f"It cannot launch: {blocker}" for blocker in blockers),
    ]
    if link:
        lines.append(f"Participant link (while `studyplatform serve` runs): {link}")
    if not blockers:
        step = "launch" if study.is_draft else "status" if link and not progress.full else "report"
        lines.append(f"Next: studyplatform study {step} {study.pk}")
    command.show(
        {
            "study": study.pk,
            "name": study.name,
            "state": study.state,
            "simulated": study.simulated,
            "items": progress.items,
            "blocks": progress.blocks,
            "planned_answers": progress.planned_answers,
            "answers": progress.counted_answers,
            "people": progress.people,
            "link": link,
            "warnings": warnings,
            "blockers": blockers,
        },
        "\n".join(lines),
    )

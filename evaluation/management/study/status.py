from typing import Any

from evaluation.core.addresses import site_address
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.accounts import money_summary
from evaluation.studies.checks import launch_blockers, launch_warnings
from evaluation.studies.progress import study_progress
from evaluation.studies.recruiting_settings import participant_link
from evaluation.studies.wave_status import wave_statuses

HELP = "show how far it has come"


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    show_status(command, study)


def show_status(command: StudyplatformCommand, study: Study) -> None:
    data, facts, advice = study_status(study)
    command.show(data, "\n".join(facts + advice))


def study_status(study: Study) -> tuple[dict[str, Any], list[str], list[str]]:
    """The JSON, the same in lines, and lines that say which command comes next."""
    progress = study_progress(study)
    link = participant_link(study, site_address())
    warnings = [] if study.simulated else launch_warnings(study)
    blockers = launch_blockers(study) if study.is_draft else []
    people = [f"{count:,} {state}" for state, count in progress.people.items() if count]
    waves = [
        {"wave": each.number, "places": each.places, "answers": each.answers, "state": each.state}
        | ({"problem": each.job.message} if each.job and not each.job.unfinished else {})
        for each in wave_statuses(study, progress)
    ]
    lines = [
        f"Study {study.pk}, {study.name}: {study.state}",
        f"  {study.design.preset.title}, comparing {', '.join(study.design.conditions)}",
        f"  {progress.counted_answers:,} of {progress.planned_answers:,} answers counted"
        + (", all from simulated raters" if study.simulated else ""),
        "  " + ", ".join([f"{progress.blocks:,} places", *people]),
        *(
            f"  Wave {each['wave']}, {each['places']:,} places: {each['state']}"
            + (". Its job stopped: start it again on the study's page." * ("problem" in each))
            for each in waves
        ),
        *(f"Warning: {warning}" for warning in warnings),
        *(f"It cannot launch: {blocker}" for blocker in blockers),
    ]
    advice = []
    if money := money_summary(study):
        lines += [f"  {label}: {text}" for label, text in money.facts]
        advice.append(f"  Review and pay with: studyplatform study payments {study.pk}")
    if link:
        advice.append(f"Participant link (while `studyplatform serve` runs): {link}")
    if study.is_draft and study.design.preset.takes_foils and not study.design.foil_share:
        advice.append("As in the paper, Yes is always right. --foil-share 0.5 adds false topics.")
    if not blockers:
        running = study.is_open and not progress.full
        step = "launch" if study.is_draft else "status" if running else "report"
        step = "resume" if study.state == study.State.PAUSED else step
        advice.append(f"Next: studyplatform study {step} {study.pk}")
    data = {
        "study": study.pk,
        "name": study.name,
        "state": study.state,
        "simulated": study.simulated,
        "items": progress.items,
        "blocks": progress.blocks,
        "planned_answers": progress.planned_answers,
        "answers": progress.counted_answers,
        "people": progress.people,
        **({"waves": waves} if waves else {}),
        "link": link,
        "warnings": warnings,
        "blockers": blockers,
    }
    return data, lines, advice

from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.status import show_status
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.checklist import PILOT_PLACES, Check, launch_checklist
from evaluation.recruiting.launching import (
    cost_after_pilot,
    go_past_pilot,
    launch_by_link,
    launch_paid,
)
from evaluation.studies.checks import launch_warnings
from evaluation.studies.recruiting_settings import paid_recruitment, parse_amount, recruiting_of
from hits.money import to_decimal

HELP = "freeze a draft and open it; with a recruiter, show the cost first"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--confirm", metavar="BUDGET", help="allow spending up to the budget")
    parser.add_argument("--pilot", action="store_true", help=f"buy {PILOT_PLACES} places first")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    budget = None if options["confirm"] is None else parse_amount(options["confirm"])
    if not recruiting_of(study).paid:
        if budget is not None or options["pilot"]:
            raise Refused("This study recruits by link. Choose a recruiter with `study recruit`.")
        study = launch_by_link(study=study)
    elif recruitment := paid_recruitment(study):
        if not options["pilot"]:
            _after_pilot(recruitment, budget)
    elif budget is None:
        _refuse_with_checklist(command, study)
    else:
        study = launch_paid(study=study, budget=budget, pilot=options["pilot"])
    show_status(command, study)


def _after_pilot(recruitment: Recruitment, budget: int | None) -> None:
    if (cost := cost_after_pilot(recruitment)) and budget != recruitment.budget:
        raise Refused(
            f"The places after the pilot cost {recruitment.money(cost)}. To buy them, confirm "
            f"the budget: --confirm {to_decimal(recruitment.budget)}"
        )
    go_past_pilot(recruitment=recruitment)


def _refuse_with_checklist(command: StudyplatformCommand, study: Study) -> None:
    checklist = launch_checklist(study)
    checks = checklist.checks + [Check("Design", "warning", w) for w in launch_warnings(study)]
    marks = {"ok": "ready", "warning": "note", "blocked": "TO DO"}
    command.show(
        {
            "study": study.pk,
            "launched": False,
            "places": checklist.places,
            "eligible": checklist.eligible,
            "currency": checklist.recruiting.currency,
            "total": to_decimal(checklist.total) if checklist.place_cost else None,
            "budget": to_decimal(checklist.budget) if checklist.place_cost else None,
            "checks": [check._asdict() for check in checks],
        },
        "\n".join(f"{marks[c.verdict]:6}{c.name:9}{c.text}" for c in checks),
    )
    if checklist.blockers:
        raise Refused(f"Not launched. {checklist.blockers[0]}")
    advice = f"Not launched, and nothing is spent. Add --confirm {to_decimal(checklist.budget)}"
    if checklist.pilot_places:
        advice += f", with --pilot to start on {checklist.money(checklist.pilot_total)}"
    raise Refused(f"{advice}.")

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.db import transaction

from evaluation.design.recruiting import APPROVAL_RULES, LINK, RecruitingSettings
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.recruiting.launching import set_approval_rule, set_budget
from evaluation.studies.recruiting_settings import (
    paid_recruitment,
    parse_amount,
    recruiting_of,
    set_recruiting,
)
from hits.catalog import RECRUITERS
from hits.money import to_decimal

HELP = "choose the recruiter, the pay and the audience, or a link's options"
_HINTS = {
    "recruiter": ", ".join([*RECRUITERS, LINK]),
    "reward": "for each person, like 1.50",
    "minutes": "that one person needs",
    "budget": "a hard cap; the cost plus a tenth by default",
    "approve": f"whom to pay automatically: {', '.join(APPROVAL_RULES)}",
    "repeat": "let a person do several blocks",
    "preset": "paper, for its MTurk qualifications",
    "completion_url": "{id} and {code} are filled in",
    "completion_code": "one code for everyone, where a panel expects its own",
    "screened_out_url": "for people who fail the comprehension check",
    "explicit": "list it only for people who have agreed to explicit content",
    "invitations": "how many single-use links replace the open one",
    "filters": "like 'age=25..60' 'sex=Female|Male'; `study filters` lists them",
    "filter_set": "the id of one that is saved on Prolific",
    "devices": "of desktop, tablet and mobile; all by default",
    "simultaneous": "how many people may work at once; no limit by default",
}


def add_arguments(parser: ArgumentParser) -> None:
    for name, field in RecruitingSettings.model_fields.items():
        kinds: dict[type, dict[str, Any]] = {
            bool: {"action": BooleanOptionalAction},
            list: {"type": _names, "metavar": "A,B"},
            dict: {"nargs": "*", "action": "extend", "metavar": "NAME=VALUES"},
        }
        how = kinds.get(type(field.default), {"metavar": "VALUE"})
        parser.add_argument(f"--{name.replace('_', '-')}", help=_HINTS.get(name), **how)


@transaction.atomic
def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    given = {
        name: options[name] for name in RecruitingSettings.model_fields if options[name] is not None
    }
    if recruitment := paid_recruitment(study):
        if set(given) - {"budget", "approve"}:
            raise Refused("This study is launched, so only --budget and --approve can change.")
        if "budget" in given:
            set_budget(recruitment=recruitment, budget=parse_amount(given["budget"]))
        if "approve" in given:
            set_approval_rule(recruitment=recruitment, rule=given["approve"])
    elif given:
        current = recruiting_of(study)
        same = given.get("recruiter", current.recruiter) == current.recruiter
        set_recruiting(study, (current.chosen if same else {}) | given)
    recruiting = recruiting_of(study)
    shown = {"recruiter": recruiting.recruiter} | recruiting.chosen
    if recruitment:
        shown["budget"] = to_decimal(recruitment.budget)
    lines = [f"{name} = {value}" for name, value in shown.items()]
    if recruiting.paid and recruiting.client.notice:
        lines.append(recruiting.client.notice)
    if study.is_draft:
        lines.append(f"Next: studyplatform study launch {study.pk}")
    command.show({"study": study.pk, "recruiting": shown}, "\n".join(lines))


def _names(text: str) -> list[str]:
    return [name for name in text.split(",") if name.strip()]

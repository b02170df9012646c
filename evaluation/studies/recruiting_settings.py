"""Reading and changing a study's recruiting settings."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.design.recruiting import RecruitingSettings
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from hits.money import to_cents


def recruiting_of(study: Study) -> RecruitingSettings:
    recruitment = Recruitment.objects.filter(study=study.pk).first()
    return recruitment.parsed_settings if recruitment else RecruitingSettings()


def paid_recruitment(study: Study) -> Recruitment | None:
    """None until a paid launch is confirmed."""
    return Recruitment.objects.filter(study=study).exclude(confirmed_at=None).first()


def require_paid(study: Study) -> Recruitment:
    if recruitment := paid_recruitment(study):
        return recruitment
    raise Refused("This study has not been launched through a recruiter, so it pays nobody.")


def export_recruiting(study: Study) -> dict[str, Any]:
    return recruiting_of(study).chosen


def participant_link(study: Study, address: str) -> str | None:
    """The link to hand out, if anyone may follow it as it is."""
    recruiting = recruiting_of(study)
    if not study.is_open or recruiting.paid or recruiting.invitations:
        return None
    return (
        address
        + study.entry_path
        + (f"?{recruiting.id_parameter}=" if recruiting.require_id else "")
    )


def parse_amount(text: str) -> int:
    try:
        return to_cents(text)
    except ValueError as error:
        raise Refused(str(error)) from None


def parse_recruiting(settings: Mapping[str, Any]) -> RecruitingSettings:
    try:
        return RecruitingSettings.model_validate(settings)
    except ValidationError as error:
        raise Refused(" ".join(map(_plain_message, error.errors()))) from None


@transaction.atomic
def set_recruiting(study: Study, recruiting: Mapping[str, Any], *, actor: Actor = COMMAND) -> None:
    """A link's settings can change at any time. What people are offered is fixed at launch."""
    study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    new = parse_recruiting(recruiting)
    if not study.is_draft and (new.paid or recruiting_of(study).paid):
        raise Refused("This study is launched, so its recruiter and pay are fixed. Make a copy.")
    if new.chosen != recruiting_of(study).chosen:
        audit(actor, "Set up recruiting.", study, f"through {new.label}")
    Recruitment.objects.update_or_create(study=study, defaults={"settings": new.model_dump()})


def _plain_message(problem: Any) -> str:
    place = " ".join(map(str, problem["loc"][:1]))
    if problem["type"] == "extra_forbidden":
        return f"Recruiting has no setting called {place}."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{place}: {message}." if place else f"{message}."

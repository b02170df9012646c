"""The decisions that allow spending: launching, going past a pilot, and changing the budget."""

from dataclasses import asdict, replace

from django.db import transaction
from django.utils import timezone

from evaluation.collection.claims import lock_study
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.design.recruiting import APPROVAL_RULES
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.accounts import committed, require_room
from evaluation.recruiting.checklist import Checklist, launch_checklist, time_limit, version_of
from evaluation.recruiting.locks import locked
from evaluation.studies.launch import PreparedLaunch, finish_launch, prepare_launch
from evaluation.studies.recruiting_settings import paid_recruitment, recruiting_of
from hits.link import completion_code
from hits.recruiter import OUTCOMES

CHANGED = "The study changed while you were looking. Check it, and confirm again."


def launch_by_link(*, study: Study, actor: Actor = COMMAND) -> Study:
    _require_link(Study.objects.get(pk=study.pk))
    prepared = prepare_launch(study)
    with transaction.atomic():
        study = finish_launch(prepared, actor=actor)
        _require_link(study)  # A recruiter may have been chosen meanwhile.
        return study


def _require_link(study: Study) -> None:
    if (recruiting := recruiting_of(study)).paid:
        raise Refused(
            f"This study recruits through {recruiting.label}, so its cost needs confirming."
        )


def launch_paid(
    *, study: Study, budget: int, pilot: bool = False, version: str = "", actor: Actor = COMMAND
) -> Study:
    """`budget` is the cap that the researcher was shown. A second call changes nothing."""
    if paid_recruitment(study):
        return Study.objects.get(pk=study.pk)
    if not (study.is_draft and recruiting_of(study).paid):
        raise Refused("Only a draft with a paying recruiter can be launched this way.")
    checklist = launch_checklist(study)
    if checklist.blockers:
        raise Refused(" ".join(checklist.blockers))
    if version and version != checklist.version:
        raise Refused(CHANGED)
    if budget != checklist.budget:
        raise Refused(
            f"You confirmed {checklist.money(budget)}, but the budget is "
            f"{checklist.money(checklist.budget)}. Check it, and confirm again."
        )
    places = (pilot and checklist.pilot_places) or checklist.first_places
    if places * checklist.place_budget > checklist.available:
        whole = "first wave" if study.wave_sizes else "whole study"
        raise Refused(f"The account cannot pay for the {whole}. Add funds, or run a pilot.")
    prepared = prepare_for_recruiter(study)
    with transaction.atomic():
        study = lock_study(study.pk)
        if paid_recruitment(study):
            return study
        if checklist.version != version_of(study, recruiting_of(study)):
            raise Refused(CHANGED)
        study = finish_launch(prepared, actor=None)
        confirm(study, checklist, places)
        terms = (
            f"{places:,} places on {checklist.recruiting.label}, within {checklist.money(budget)}"
        )
        audit(actor, "Launched the study.", study, terms)
        return study


def prepare_for_recruiter(study: Study) -> PreparedLaunch:
    """With a lease as long as the recruiter's time limit, so that no block is lost early."""
    return prepare_launch(study, lease_minutes=time_limit(study, recruiting_of(study)))


def confirm(study: Study, checklist: Checklist, places: int) -> Recruitment:
    codes = {outcome: completion_code() for outcome in OUTCOMES}
    recruitment = Recruitment.objects.get(study=study)
    recruitment.store(
        confirmed_at=timezone.now(),
        offer=asdict(replace(checklist.offer, codes=codes)),
        place_cost=checklist.place_cost,
        bonus_reserve=checklist.bonus_reserve,
        budget=checklist.budget,
        wanted=places,
        ordered=places,
        due_at=timezone.now(),
    )
    return recruitment


def cost_after_pilot(recruitment: Recruitment) -> int:
    return (recruitment.study.open_blocks - recruitment.wanted) * recruitment.place_budget


def go_past_pilot(*, recruitment: Recruitment, actor: Actor = COMMAND) -> None:
    with locked(recruitment):
        if not (more := recruitment.study.open_blocks - recruitment.wanted):
            return
        if not (recruitment.study.is_open and recruitment.places):
            raise Refused("The pilot has to be published, and the study open.")
        require_room(recruitment, cost_after_pilot(recruitment))
        recruitment.store(wanted=recruitment.wanted + more, ordered=recruitment.ordered + more)
        audit(actor, "Opened the places after the pilot.", recruitment.study, f"{more:,} places")
        recruitment.wake()


def want_open_places(study: Study) -> None:
    """After a wave or an extension opens. Syncing then buys as many as the budget allows.

    Late finishers can fill a wave during its pilot, and the rest still waits for the researcher.
    Needs the study's lock.
    """
    before = study.open_blocks - study.open_portions[-1].blocks
    if (recruitment := paid_recruitment(study)) and recruitment.wanted >= before:
        recruitment.store(wanted=study.open_blocks)
        recruitment.wake()


def set_budget(*, recruitment: Recruitment, budget: int, actor: Actor = COMMAND) -> None:
    with locked(recruitment):
        if budget < (least := committed(recruitment)):
            raise Refused(
                f"{recruitment.money(least)} is already spent or reserved, so the budget cannot "
                "be lower. Close the study to release its unfilled places."
            )
        if budget != recruitment.budget:
            audit(actor, "Changed the budget.", recruitment.study, recruitment.money(budget))
        recruitment.store(budget=budget)
        recruitment.wake()


def set_approval_rule(*, recruitment: Recruitment, rule: str, actor: Actor = COMMAND) -> None:
    if rule not in APPROVAL_RULES:
        raise Refused(f"There is no rule {rule!r}. Choose from {', '.join(APPROVAL_RULES)}.")
    with locked(recruitment):
        if rule != recruitment.parsed_settings.approve:
            audit(
                actor, "Changed who is paid automatically.", recruitment.study, APPROVAL_RULES[rule]
            )
        recruitment.store(settings=recruitment.settings | {"approve": rule})
        recruitment.wake()

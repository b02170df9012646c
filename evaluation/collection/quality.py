"""Excluding people: by a rule fixed at launch, or by hand with a reason."""

import re

from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.design.flags import FLAGS
from evaluation.design.study import Design
from evaluation.errors import Refused
from evaluation.models import Participation, Study
from evaluation.models.recruiting import Submission, returned_when_asked
from evaluation.studies.events import record_exclusion, record_inclusion
from hits.recruiter import Status

State = Participation.State


def apply_rules(participation: Participation, design: Design) -> None:
    """Mark someone who has just finished as excluded, if a frozen rule says so."""
    if broken := [FLAGS[flag] for flag in participation.flags if flag in design.exclude_when]:
        participation.state, participation.excluded_by_rule = State.EXCLUDED, True
        participation.exclusion_reason = "; ".join(broken)


@transaction.atomic
def exclude(*, participation: Participation, reason: str, actor: Actor = COMMAND) -> None:
    """Leave someone out of the analysis, and free their block. They are still owed their pay."""
    if not reason.strip() or "\0" in reason:
        raise Refused("Give a reason. The report lists it as a deviation from the plan.")
    current = locked(participation)
    if current.state == State.EXCLUDED:
        return
    if current.state not in (State.COMPLETED, State.SURPLUS):
        raise Refused("Only someone who has finished can be excluded.")
    person = current.participant
    # The report prints the reason, and must not name anyone.
    submissions = Submission.objects.filter(participation__participant=person)
    ids = [person.external_id, *submissions.values_list("external_id", flat=True)]
    any_id = "|".join(re.escape(each) for each in ids if each)
    own_id = re.compile(rf"(?<!\w)(?:{any_id})(?!\w)", re.IGNORECASE)
    current.state = State.EXCLUDED
    current.exclusion_reason = own_id.sub(person.pseudonym, reason.strip())
    current.save(update_fields=["state", "exclusion_reason"])
    record_exclusion(current)
    audit(actor, "Excluded a person.", current.study, person.pseudonym)
    refill(current.block_id)


@transaction.atomic
def include(*, participation: Participation, actor: Actor = COMMAND) -> None:
    """Undo a researcher's exclusion. If the block has been taken since, they are surplus."""
    current = locked(participation)
    if current.state != State.EXCLUDED:
        return
    if current.excluded_by_rule:
        raise Refused("A rule fixed at launch excluded them. The report gives results both ways.")
    if Submission.objects.filter(participation=current, status=Status.REJECTED).exists():
        raise Refused("Their work was rejected and is unpaid, so it cannot count.")
    if Submission.objects.filter(returned_when_asked(), participation=current).exists():
        raise Refused("They returned the study when asked and are unpaid, so it cannot count.")
    # The reason stays: excluding and including again could otherwise swap a rater unnoticed.
    current.state = State.SURPLUS
    current.save(update_fields=["state"])
    record_inclusion(current)
    audit(actor, "Included a person again.", current.study, current.participant.pseudonym)
    refill(current.block_id)


def locked(participation: Participation) -> Participation:
    Study.objects.select_for_update(no_key=True).get(pk=participation.study_id)
    return Participation.objects.select_for_update(no_key=True).get(pk=participation.pk)


def refill(block_id: int) -> None:
    """A free block goes to its earliest surplus finisher, if any. Needs the study's lock."""
    participations = Participation.objects.filter(block=block_id)
    spare = participations.filter(state=State.SURPLUS).order_by("finished_at").first()
    if spare and not participations.filter(state__in=Participation.HOLDING).exists():
        participations.filter(pk=spare.pk).update(state=State.COMPLETED)


def kept_out(study: Study, recruiter: str, person: str) -> bool:
    return (
        bool(study.design.keep_out)
        and Participation.objects.filter(
            study__in=study.design.keep_out,
            participant__recruiter=recruiter,
            participant__external_id=person,
            participant__simulated=study.simulated,
        ).exists()
    )

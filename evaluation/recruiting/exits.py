"""Sending someone back to where they came from."""

from evaluation.core.compiled import CompiledRecord
from evaluation.design.recruiting import RecruitingSettings
from evaluation.models import Participant, Participation, Study
from evaluation.models.recruiting import Recruitment, Submission
from hits.recruiter import Exit

_recruitment = CompiledRecord(Recruitment, lambda study: Recruitment.objects.filter(study=study))
_participant = CompiledRecord(Participant, lambda pk: Participant.objects.filter(pk=pk))


def recruitment_of(study: Study) -> Recruitment | None:
    return _recruitment.first(study.pk)


def exit_for(study: Study, participation: Participation | None, outcome: str) -> Exit:
    """`outcome` is one of `hits.recruiter.OUTCOMES`."""
    recruitment = recruitment_of(study)
    if recruitment and recruitment.confirmed_at:
        return _to_recruiter(recruitment, participation, outcome)
    recruiting = recruitment.parsed_settings if recruitment else RecruitingSettings()
    if not participation:
        return recruiting.link_exit(outcome, person="", code="")
    participant = _participant.get(participation.participant_id)
    person = participant.external_id if participant.identified else ""
    return recruiting.link_exit(outcome, person=person, code=participation.completion_code)


def _to_recruiter(
    recruitment: Recruitment, participation: Participation | None, outcome: str
) -> Exit:
    submission = participation and Submission.objects.filter(participation=participation).first()
    if participation and not recruitment.due_at:
        recruitment.wake()  # Someone has finished after everything was settled.
    return recruitment.recruiter.exit(
        outcome,
        code=recruitment.offer["codes"][outcome],
        submission=submission.external_id if submission else "",
        return_to=submission.return_to if submission else "",
    )

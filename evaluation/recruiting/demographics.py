"""The recruiter's own data on who took part. It is kept with their responses, and erased so."""

from evaluation.core.audit import COMMAND, audit
from evaluation.errors import AlreadyDone, Refused
from evaluation.models import Participation
from evaluation.models.recruiting import Action, Recruitment
from evaluation.recruiting.locks import locked
from hits.recruiter import Recruiter

# Its key in a participation's responses.
FROM_RECRUITER = "recruiter"


def request_demographics(*, recruitment: Recruitment, actor: str = COMMAND) -> None:
    """Never automatic: personal data is fetched only if a researcher wants it."""
    if not recruitment.recruiter.has_demographics:
        raise Refused(f"{recruitment.recruiter.label} has no demographics. Use a questionnaire.")
    with locked(recruitment):
        if not recruitment.study.participations.exclude(finished_at=None).exists():
            raise Refused("Nobody has finished yet, so there are no demographics to fetch.")
        earlier = recruitment.actions.filter(kind=Action.Kind.DEMOGRAPHICS)
        if earlier.filter(state__in=Action.UNFINISHED).exists():
            raise AlreadyDone("The demographics are already being fetched.")
        earlier.filter(state=Action.State.FAILED).update(dismissed=True)
        recruitment.actions.create(kind=Action.Kind.DEMOGRAPHICS, by=actor)
        audit(actor, "Asked for the recruiter's demographics.", recruitment.study)
        recruitment.wake()


def fetch_demographics(recruitment: Recruitment, client: Recruiter) -> None:
    """Replaces what was fetched before, so that a withdrawn consent takes effect here too."""
    found = client.demographics(recruitment.listing)
    with locked(recruitment):
        known = recruitment.submissions.exclude(external_id="")
        for row in known.filter(participation__finished_at__isnull=False):
            sitting = Participation.objects.get(submission=row)
            if sitting.state != Participation.State.ERASED:
                sitting.responses[FROM_RECRUITER] = found.get(row.external_id, {})
                sitting.save(update_fields=["responses"])

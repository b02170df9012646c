from evaluation.models import Participant


def forget_recruiter_ids(participant: Participant) -> None:
    """Afterwards `external_id` equals the pseudonym, which is how a forgotten person is known."""
    participant.external_id = participant.pseudonym
    participant.save(update_fields=["external_id"])

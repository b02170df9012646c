"""A project's audit log. Each service writes its own entry, in the transaction of its change."""

from django.db.models import Model

from evaluation.models.projects import project_of

Actor = str | None
"""A username, or COMMAND. None logs nothing: it marks the platform's own work, or one step of a
change that the calling service logs as a whole."""

COMMAND = "command"


def audit(actor: Actor, sentence: str, record: Model, detail: str = "") -> None:
    """The log outlives an erasure, so `detail` may hold a pseudonym, but no id or typed reason."""
    if actor is None:
        return
    kind = str(record._meta.verbose_name)
    parts = [f"{kind[0].upper()}{kind[1:]} {record.pk}", getattr(record, "name", ""), detail]
    subject = ", ".join(filter(None, parts))
    project_of(record).audit.create(actor=actor, action=sentence, subject=subject)


def audit_download(actor: Actor, what: str, record: Model) -> None:
    audit(actor, f"Downloaded {what}.", record)

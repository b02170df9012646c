"""The ledger as a file."""

from collections.abc import Iterator

from django.db.models import QuerySet

from analysis.export import csv_lines
from evaluation.models.recruiting import Action, Recruitment
from hits.money import to_decimal

LEDGER_FORMAT = 1
COLUMNS = (
    "line created action state person submission places amount fees currency reason by note key "
    "simulated format"
)
# Reasons and notes are free text, from researchers and recruiters, and often quote an id.
IDENTIFYING = ("submission", "reason", "note")


def ledger_lines(recruitment: Recruitment) -> QuerySet[Action]:
    return recruitment.actions.select_related("submission__participation__participant")


def ledger_rows(recruitment: Recruitment) -> list[dict[str, object]]:
    """`submission` is the recruiter's id, by which a line is matched with its statement."""
    shared = {
        "currency": recruitment.plan.currency,
        "simulated": recruitment.study.simulated,
        "format": LEDGER_FORMAT,
    }
    return [
        {
            "line": line.pk,
            "created": line.created_at.isoformat(timespec="seconds"),
            "action": "late_reward" if line.purpose == Action.LATE_REWARD else line.kind,
            "state": line.state,
            "person": str(line.submission or ""),
            "submission": line.submission.external_id if line.submission else "",
            "places": line.places,
            "amount": to_decimal(line.amount),
            "fees": to_decimal(line.fees),
            "reason": line.reason,
            "by": line.by,
            "note": line.note,
            "key": line.key,
            **shared,
        }
        for line in ledger_lines(recruitment)
    ]


def ledger_csv(recruitment: Recruitment, *, with_ids: bool = True) -> Iterator[str]:
    hidden = {} if with_ids else dict.fromkeys(IDENTIFYING, "")
    rows = [row | hidden for row in ledger_rows(recruitment)]
    return csv_lines(COLUMNS.split(), ([row[name] for name in COLUMNS.split()] for row in rows))

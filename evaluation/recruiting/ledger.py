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


def ledger_actions(recruitment: Recruitment) -> QuerySet[Action]:
    return recruitment.actions.select_related("submission__participation__participant")


def ledger_rows(recruitment: Recruitment) -> list[dict[str, object]]:
    """`submission` is the recruiter's id, by which an action is matched with its statement."""
    shared = {
        "currency": recruitment.parsed_settings.currency,
        "simulated": recruitment.study.simulated,
        "format": LEDGER_FORMAT,
    }
    return [
        {
            "line": action.pk,
            "created": action.created_at.isoformat(timespec="seconds"),
            "action": "late_reward" if action.purpose == Action.LATE_REWARD else action.kind,
            "state": action.state,
            "person": str(action.submission or ""),
            "submission": action.submission.external_id if action.submission else "",
            "places": action.places,
            "amount": to_decimal(action.amount),
            "fees": to_decimal(action.fees),
            "reason": action.reason,
            "by": action.by,
            "note": action.note,
            "key": action.key,
            **shared,
        }
        for action in ledger_actions(recruitment)
    ]


def ledger_csv(recruitment: Recruitment, *, with_ids: bool = True) -> Iterator[str]:
    hidden = {} if with_ids else dict.fromkeys(IDENTIFYING, "")
    rows = [row | hidden for row in ledger_rows(recruitment)]
    return csv_lines(COLUMNS.split(), ([row[name] for name in COLUMNS.split()] for row in rows))

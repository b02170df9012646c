from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting import reconciliation, review
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.attention import Alert, needs_attention
from evaluation.recruiting.demographics import request_demographics
from evaluation.recruiting.listing import describe_listing, reopen
from evaluation.studies.recruiting_settings import require_paid

HELP = "show what is spent and what needs attention, and deal with it"
_NAMED = 10


def add_arguments(parser: ArgumentParser) -> None:
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--check", action="store_true", help="compare with the recruiter's records")
    one.add_argument("--reopen", action="store_true", help="a listing that closed on its own")
    one.add_argument(
        "--demographics", action="store_true", help="fetch Prolific's, for the reviewer pack"
    )
    one.add_argument(
        "--resolve",
        nargs=2,
        metavar=("LINE", "DECISION"),
        help="retry or dismiss a failed line; say that an unknown one was paid or unpaid",
    )
    one.add_argument(
        "--settled", nargs=2, metavar=("PERSON", "HOW"), help="record a payment made another way"
    )


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    if options["check"]:
        reconciliation.request_check(recruitment=changeable(study))
    elif options["reopen"]:
        reopen(recruitment=changeable(study))
    elif options["demographics"]:
        request_demographics(recruitment=changeable(study))
    elif options["resolve"]:
        number, decision = options["resolve"]
        if not number.isdecimal():
            raise Refused(f"{number!r} is not the number of a ledger line.")
        reconciliation.resolve(
            recruitment=changeable(study), action_id=int(number), decision=decision
        )
    elif options["settled"]:
        recruitment, (name, note) = changeable(study), options["settled"]
        person = one_person(recruitment, name)
        review.settle_outside(recruitment=recruitment, person=person, note=note)
    show_payments(command, study, 1 if options["demographics"] else None)


def changeable(study: Study) -> Recruitment:
    if study.simulated:
        raise Refused("This is a rehearsal. Its ledger can be read, but not changed.")
    return require_paid(study)


def one_person(recruitment: Recruitment, name: str) -> int:
    person, *others = review.people_named(recruitment, [name])
    if others:
        raise Refused(f"{name} fits several submissions. Use the Payments page to choose one.")
    return person


def show_payments(command: StudyplatformCommand, study: Study, queued: int | None = None) -> None:
    recruitment, money = require_paid(study), money_summary(study)
    assert money
    alerts = needs_attention(recruitment)
    lines = [] if queued is None else [f"{queued:,} added to the ledger, for a worker to send."]
    lines.append(money.sentence if study.simulated else describe_listing(recruitment))
    lines += [f"  {name}: {text}" for name, text in money.facts]
    lines += [_described(alert) for alert in alerts] or ["Nothing needs attention."]
    attention = [
        {
            "kind": alert.kind,
            "title": alert.title,
            "advice": alert.advice,
            "line": alert.action and alert.action.pk,
            "decisions": list(alert.decisions),
            "people": [str(person) for person in alert.people],
        }
        for alert in alerts
    ]
    data = {"study": study.pk, **money.to_json(), "places": recruitment.places}
    command.show(data | {"queued": queued or 0, "attention": attention}, "\n".join(lines))


def _described(alert: Alert) -> str:
    text = f"* {alert.title}. {alert.advice}"
    if alert.action and alert.decisions:
        text += f" (--resolve {alert.action.pk} {'|'.join(alert.decisions)})"
    if alert.kind == "review":
        more = "…" if len(alert.people) > _NAMED else ""
        text += f" ({', '.join(map(str, alert.people[:_NAMED]))}{more})"
    return text

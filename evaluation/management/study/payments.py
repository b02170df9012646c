from argparse import ArgumentParser
from typing import Any

from evaluation.core.audit import COMMAND
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting import review
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.attention import Concern, needs_attention
from evaluation.recruiting.steering import reopen, standing
from evaluation.studies.recruiting_settings import require_paid

HELP = "show what is spent and what needs attention, and deal with it"
_NAMED = 10


def add_arguments(parser: ArgumentParser) -> None:
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--check", action="store_true", help="compare with the recruiter's records")
    one.add_argument("--reopen", action="store_true", help="a listing that closed on its own")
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
        review.request_check(recruitment=changeable(study))
    elif options["reopen"]:
        reopen(recruitment=changeable(study))
    elif options["resolve"]:
        line, decision = options["resolve"]
        if not line.isdecimal():
            raise Refused(f"{line!r} is not the number of a ledger line.")
        review.resolve(recruitment=changeable(study), line=int(line), decision=decision, by=COMMAND)
    elif options["settled"]:
        recruitment, (name, note) = changeable(study), options["settled"]
        person = one_person(recruitment, name)
        review.settle_outside(recruitment=recruitment, person=person, note=note, by=COMMAND)
    show_payments(command, study)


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
    concerns = needs_attention(recruitment)
    lines = [] if queued is None else [f"{queued:,} added to the ledger, for a worker to send."]
    lines.append(money.sentence if study.simulated else standing(recruitment))
    lines += [f"  {name}: {text}" for name, text in money.facts]
    lines += [_described(concern) for concern in concerns] or ["Nothing needs attention."]
    attention = [
        {
            "kind": concern.kind,
            "title": concern.title,
            "advice": concern.advice,
            "line": concern.line and concern.line.pk,
            "decisions": list(concern.decisions),
            "people": [str(person) for person in concern.people],
        }
        for concern in concerns
    ]
    data = {"study": study.pk, **money.to_json(), "places": recruitment.places}
    command.show(data | {"queued": queued or 0, "attention": attention}, "\n".join(lines))


def _described(concern: Concern) -> str:
    text = f"* {concern.title}. {concern.advice}"
    if concern.line and concern.decisions:
        text += f" (--resolve {concern.line.pk} {'|'.join(concern.decisions)})"
    if concern.kind == "review":
        more = "…" if len(concern.people) > _NAMED else ""
        text += f" ({', '.join(map(str, concern.people[:_NAMED]))}{more})"
    return text

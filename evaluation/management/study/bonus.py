from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.payments import changeable, show_payments
from evaluation.models import Study
from evaluation.recruiting import bonuses, review
from evaluation.studies.recruiting_settings import parse_amount
from hits.money import to_decimal

HELP = "pay a bonus; without --confirm, show its total"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("people", nargs="*", metavar="PERSON", help="everyone paid, by default")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--amount", help="for each person, like 0.50")
    what.add_argument("--top-up", action="store_true", help="make up the offered hourly rate")
    parser.add_argument("--reason", default="", help="a person gets one bonus for one reason")
    parser.add_argument("--confirm", metavar="TOTAL", help="allow spending this much")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    recruitment = changeable(study)
    if options["top_up"]:
        _top_up(command, study, options)
        return
    if not options["reason"].strip():
        raise Refused("Give a --reason. It keeps the same bonus from being paid twice.")
    amount, reason = parse_amount(options["amount"]), options["reason"]
    named = review.people_named(recruitment, options["people"])
    quote = bonuses.quote_bonus(recruitment, chosen=named, amount=amount, reason=reason)
    if options["confirm"] is None or parse_amount(options["confirm"]) != quote.total:
        raise Refused(f"{quote.summary} To pay it, add --confirm {to_decimal(quote.total)}.")
    queued = bonuses.give_bonus(
        recruitment=recruitment, people=quote.people, amount=amount, reason=reason
    )
    show_payments(command, study, queued)


def _top_up(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    recruitment = changeable(study)
    if options["people"]:
        raise Refused("A top-up goes to everyone who lacks it. Name nobody.")
    total = bonuses.most_for(recruitment, bonuses.top_ups_due(recruitment).values())
    if total and options["confirm"] is None:
        raise Refused(
            f"The top-up comes to at most {recruitment.money(total)} with fees. "
            f"To pay it, add --confirm {to_decimal(total)}."
        )
    confirmed = parse_amount(options["confirm"] or "0")
    queued = bonuses.top_up(recruitment=recruitment, confirmed=confirmed)
    show_payments(command, study, queued)

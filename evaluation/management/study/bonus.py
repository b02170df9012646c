from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.payments import BY_COMMAND, changeable, show_payments
from evaluation.models import Study
from evaluation.recruiting import review
from evaluation.recruiting.accounts import most_fees, shortfall
from evaluation.recruiting.plans import parse_amount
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
        amount, reason = shortfall(recruitment), review.TOP_UP
        if not amount:
            raise Refused("The median time is within what was expected, so no top-up is due.")
    elif not options["reason"].strip():
        raise Refused("Give a --reason. It keeps the same bonus from being paid twice.")
    else:
        amount, reason = parse_amount(options["amount"]), options["reason"]
    named = review.people_named(recruitment, options["people"])
    people = named or review.bonus_recipients(recruitment, reason)
    total = len(people) * (amount + most_fees(recruitment, amount))
    if people and (options["confirm"] is None or parse_amount(options["confirm"]) != total):
        raise Refused(
            f"{recruitment.money(amount)} each for {len(people):,} comes to at most "
            f"{recruitment.money(total)} with fees. To pay it, add --confirm {to_decimal(total)}."
        )
    queued = review.give_bonus(
        recruitment=recruitment, people=people, amount=amount, reason=reason, by=BY_COMMAND
    )
    show_payments(command, study, queued)

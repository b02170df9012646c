from argparse import ArgumentParser
from typing import Any

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from evaluation.management.study.payments import changeable, one_person, show_payments
from evaluation.models import Study
from evaluation.recruiting import messages
from evaluation.recruiting.review import people_named

HELP = "read what people wrote on Prolific, write to them, or ask one to return the study"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("people", nargs="*", help="pseudonyms or submission ids")
    parser.add_argument("--finished", action="store_true", help="write to everyone who finished")
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--text", help="the message to send; without it, theirs are listed")
    one.add_argument("--ask-to-return", metavar="REASON", help="for one person, who will read it")


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    recruitment, names = changeable(study), options["people"]
    people = people_named(recruitment, names)
    people += messages.finishers(recruitment) if options["finished"] else []
    if (reason := options["ask_to_return"]) is not None:
        if len(names) != 1 or options["finished"]:
            raise Refused("Name one person to ask for a return.")
        person = one_person(recruitment, names[0])
        messages.ask_to_return(recruitment=recruitment, person=person, reason=reason)
        show_payments(command, study, 1)
    elif options["text"] is not None:
        if not (names or options["finished"]):
            raise Refused("Name the people to write to, or add --finished.")
        count = messages.send_message(recruitment=recruitment, people=people, text=options["text"])
        show_payments(command, study, count)
    else:
        rows = [
            {"person": str(each.person), "sent": each.sent_at.isoformat(), "text": each.text}
            for each in messages.received_messages(recruitment)
            if each.person.pk in people or not (names or options["finished"])
        ]
        # A rater's text must not reach a terminal with its control characters.
        lines = [f"{row['sent'][:16]}  {row['person']}  {row['text']!r}" for row in rows]
        text = "\n".join(lines) or "There are no messages from the last 30 days."
        command.show({"study": study.pk, "messages": rows}, text)

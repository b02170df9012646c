from typing import Any

from django.contrib.auth.management.commands import changepassword

from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand


class Command(StudyplatformCommand, changepassword.Command):
    """Django's own, with the database brought up to date first, and our plain errors."""

    help = "Change a user's password."

    def handle(self, *args: Any, **options: Any) -> Any:
        try:
            return super().handle(*args, **options)
        except EOFError:
            raise Refused("No password was typed, so nothing changed. Use a terminal.") from None

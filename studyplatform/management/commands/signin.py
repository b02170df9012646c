from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from evaluation.core.addresses import site_address
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand
from studyplatform.accounts import first_administrator, signin_link


class Command(StudyplatformCommand):
    help = "Print a link that signs someone in for the next 12 hours."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="the first administrator by default")

    def handle(self, username: str | None, **options: Any) -> None:
        user = User.objects.filter(username=username).first() if username else first_administrator()
        if user is None:
            raise Refused(f"There is no user {username!r}. Add one in the admin, under Users.")
        self.stdout.write(signin_link(user, site_address()))

import sys
from argparse import ArgumentParser
from typing import Any

from evaluation.management.base import StudyplatformCommand
from studyplatform.server import Server, add_port_flag


class Command(StudyplatformCommand):
    help = "Migrate the database, then serve the site on this machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_port_flag(parser)

    def handle(self, **options: Any) -> None:
        Server(options["port"]).run(announce=sys.stdout)

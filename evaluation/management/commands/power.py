from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django import forms

from analysis.assumptions import KINDS
from analysis.report.formats import to_text
from analysis.report.pages import to_html
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, add_json_flag
from evaluation.management.commands.analyze import add_rating_flags, chosen_columns
from evaluation.reports.power import PowerForm


class Command(StudyplatformCommand):
    help = "How many items and raters, at what cost, detect a difference?"
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name, field in PowerForm.base_fields.items():
            flag = f"--{name.replace('_', '-')}"
            default = f" (default {field.initial})" if field.initial else ""
            text = f"{field.label}{default}. {field.help_text}"
            if isinstance(field, forms.BooleanField):
                parser.add_argument(flag, action="store_true", help=text)
            elif isinstance(field, forms.ChoiceField):
                parser.add_argument(
                    flag, choices=KINDS, help="of the main outcome (default rating)"
                )
            else:
                parser.add_argument(flag, metavar="N", help=text)
        parser.add_argument(
            "--pilot",
            type=Path,
            metavar="FILE",
            help="take the variances from what `analyze` reads",
        )
        add_rating_flags(parser)
        parser.add_argument("--out", type=Path, metavar="FILE", help="write the curve as HTML")
        add_json_flag(parser)

    def handle(self, **options: Any) -> None:
        if options["pilot"] and options["sd"]:
            raise Refused("A pilot brings its own SD. Give --pilot or --sd, not both.")
        report = PowerForm(options).report(options["pilot"], chosen_columns(options), flags=True)
        if options["out"]:
            options["out"].write_text(to_html(report.document(with_chart=True)), encoding="utf-8")
        self.show(report.to_json(), to_text(report.document(with_chart=False)))

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.addresses import site_address
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, add_json_flag, record, wait_for
from evaluation.models import Condition, ExplanationSet, Study
from evaluation.studies.checks import launch_warnings
from evaluation.studies.downloads import write_downloads
from evaluation.studies.drafts import SETTINGS, create_study
from evaluation.studies.launch import close_study, launch_study
from evaluation.studies.progress import study_progress
from evaluation.studies.rehearsal import start_rehearsal
from evaluation.studies.results import study_table8

ACTIONS = {
    "create": "make a draft from the paper's preset",
    "launch": "freeze a draft and open its link",
    "rehearse": "run a copy with simulated raters",
    "status": "show how far it has come",
    "close": "let nobody new start",
    "report": "print Table 8, and write it beside the raw answers",
}


class Command(StudyplatformCommand):
    help = "Create, launch, rehearse, watch and report a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        subparsers = parser.add_subparsers(dest="action", required=True)
        actions = {
            name: subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
            for name, text in ACTIONS.items()
        }
        for name, action in actions.items():
            add_json_flag(action)
            if name != "create":
                action.add_argument("study", type=int, help="the study's id")
        create = actions["create"]
        create.add_argument("--explanations", type=int, metavar="ID", help="the newest by default")
        create.add_argument("--name")
        create.add_argument("--conditions", help="names, separated by commas; all by default")
        create.add_argument("--baseline", help="the first condition by default")
        for setting in SETTINGS:
            field: Any = Study._meta.get_field(setting)
            create.add_argument(
                f"--{setting.replace('_', '-')}",
                type=int,
                default=field.default,
                metavar="N",
                help=f"{field.verbose_name} (default {field.default})",
            )
        actions["report"].add_argument("--out", type=Path, metavar="FOLDER", help="for the files")

    def handle(self, action: str, **options: Any) -> None:
        if action == "create":
            self._status(self._create(options))
            return
        study = record(Study, options["study"])
        if action == "report":
            self._report(study, options["out"])
            return
        if action == "launch":
            study = launch_study(study=study)
        elif action == "close":
            study = close_study(study=study)
        elif action == "rehearse":
            study = start_rehearsal(study=study)
            assert study.rehearsal_job
            wait_for(study.rehearsal_job)
            study.refresh_from_db()
        self._status(study)

    def _create(self, options: dict[str, Any]) -> Study:
        explanations = record(ExplanationSet, options["explanations"])
        design = {setting: options[setting] for setting in SETTINGS}
        if options["conditions"]:
            names = options["conditions"].split(",")
            design["conditions"] = [_condition(explanations, name) for name in names]
        if options["baseline"]:
            design["baseline"] = _condition(explanations, options["baseline"])
        name = options["name"] or explanations.name
        return create_study(explanations=explanations, name=name, **design)

    def _status(self, study: Study) -> None:
        progress = study_progress(study)
        link = site_address() + study.entry_path if study.is_open else None
        warnings = [] if study.simulated else launch_warnings(study)
        lines = [
            f"Study {study.pk}, {study.name}: {study.state}",
            f"  {progress.counted_answers:,} of {progress.planned_answers:,} answers counted"
            + (", all from simulated raters" if study.simulated else ""),
            f"  {progress.blocks:,} places: "
            + ", ".join(f"{count:,} {state}" for state, count in progress.people.items()),
            *(f"Warning: {warning}" for warning in warnings),
        ]
        if link:
            lines.append(f"Participant link (while `studyplatform serve` runs): {link}")
        step = "launch" if study.is_draft else "status" if link and not progress.full else "report"
        self.show(
            {
                "study": study.pk,
                "name": study.name,
                "state": study.state,
                "simulated": study.simulated,
                "items": progress.items,
                "blocks": progress.blocks,
                "planned_answers": progress.planned_answers,
                "answers": progress.counted_answers,
                "people": progress.people,
                "link": link,
                "warnings": warnings,
            },
            "\n".join([*lines, f"Next: studyplatform study {step} {study.pk}"]),
        )

    def _report(self, study: Study, folder: Path | None) -> None:
        folder = write_downloads(study, folder)
        table = study_table8(study)
        self.show(
            {
                "study": study.pk,
                "answers": study_progress(study).counted_answers,
                "simulated": study.simulated,
                "report": str(folder),
                "table8": table.to_records(),
                "notes": table.notes,
            },
            f"{table.to_text()}\nThe files are in {folder}",
        )


def _condition(explanations: ExplanationSet, name: str) -> Condition:
    if condition := explanations.conditions.filter(name__iexact=name.strip()).first():
        return condition
    known = ", ".join(explanations.conditions.values_list("name", flat=True))
    raise Refused(f"There is no condition {name!r}. Choose from {known}.")

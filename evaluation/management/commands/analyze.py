from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from analysis.any_file import Columns, Options, analyse_file
from analysis.plan import Family
from analysis.ratings import parse_scores
from analysis.report import build_report, write_formats
from analysis.report.formats import text_paragraph, to_text
from evaluation.management.base import StudyplatformCommand, add_json_flag


def add_rating_flags(parser: ArgumentParser) -> None:
    defaults = {"worker": "worker, or WorkerId", "item": "item, or HITId", "condition": "condition"}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default="", metavar="COL", help=f"by default {default}")
    parser.add_argument(
        "--outcome", action="append", metavar="COL", help="by default value; may be repeated"
    )
    parser.add_argument(
        "--score", action="append", metavar="ANSWER=N", help="a number for an answer in words"
    )
    parser.add_argument(
        "--scale", type=float, nargs=2, metavar=("LOW", "HIGH"), help="leave out values beyond it"
    )
    parser.add_argument(
        "--missing", action="append", metavar="CODE", help="means no answer; may be repeated"
    )
    parser.add_argument(
        "--wide",
        default="",
        metavar="PATTERN",
        help="for a column for each stimulus: how they are named, like {item}_{condition}",
    )
    parser.add_argument(
        "--columns", type=Path, metavar="MAP", help="or a table of column, item and condition"
    )


def chosen_columns(options: dict[str, Any]) -> Columns:
    return Columns(
        worker=options["worker"],
        item=options["item"],
        condition=options["condition"],
        outcomes=options["outcome"] or (),
        scores=parse_scores(options["score"] or ()),
        scale=options["scale"] and tuple(options["scale"]),
        missing=options["missing"] or (),
        wide=options["wide"],
        column_map=options["columns"],
        pairwise=options.get("pairwise", False),
        first=options.get("first", ""),
        second=options.get("second", ""),
    )


class Command(StudyplatformCommand):
    help = "Analyse ratings or pairwise choices from any tool, or a replication archive."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--baseline", default="", metavar="NAME", help="the condition to compare the rest with"
        )
        add_rating_flags(parser)
        parser.add_argument(
            "--pairwise", action="store_true", help="rank systems from first, second and choice"
        )
        for side in ("first", "second"):
            parser.add_argument(
                f"--{side}", default="", metavar="COL", help=f"with --pairwise; by default {side}"
            )
        parser.add_argument(
            "--lower-is-better", action="store_true", help="the first outcome's lowest mean wins"
        )
        parser.add_argument("--family", choices=get_args(Family), help="linear by default")
        parser.add_argument(
            "--judge", type=Path, metavar="FILE", help="models' answers, to compare with people's"
        )
        parser.add_argument(
            "--epsilon", type=float, metavar="E", help="the judges' allowance for being cheaper"
        )
        parser.add_argument(
            "--outputs", type=Path, metavar="FILE", help="the texts, for judges' bias for length"
        )
        parser.add_argument("--all-pairs", action="store_true", help="compare every pair")
        parser.add_argument(
            "--margin", type=float, metavar="X", help="test the first outcome for equivalence"
        )
        parser.add_argument("--out", type=Path, metavar="FOLDER", help="write the report here")
        add_json_flag(parser)

    def handle(self, **options: Any) -> None:
        chosen = Options(
            **vars(chosen_columns(options)),
            baseline=options["baseline"],
            all_pairs=options["all_pairs"],
            equivalence_margin=options["margin"],
            family=options["family"],
            lower_is_better=options["lower_is_better"],
            judges=options["judge"],
            epsilon=options["epsilon"],
            outputs=options["outputs"],
        )
        result = analyse_file(options["file"], chosen)
        data, folder = result.to_json(), options["out"]
        document = build_report(result.findings, result.record, with_charts=bool(folder))
        text = to_text(document, details=True)
        if folder:
            data["report"] = str(write_formats(document, folder))
            text += f"\n\nThe report is in {folder.resolve()}"
        if self.as_json:
            for note in result.record.notes:
                self.stderr.write(text_paragraph(note), style_func=str)
        self.show(data, text)

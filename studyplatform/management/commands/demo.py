import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.core.addresses import site_address
from evaluation.management.base import StudyplatformCommand, add_column_flags, add_json_flag
from evaluation.management.demo import run_demo
from evaluation.reports.downloads import REPORT, default_folder, write_downloads
from evaluation.reports.results import study_table8
from evaluation.studies.progress import study_progress
from evaluation.training.explanations import PAPER_ITEMS
from studyplatform.server import Server, add_port_flag


class Command(StudyplatformCommand):
    help = "Run the KW-ATTN paper's study with simulated raters, then serve the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-serve", action="store_true", help="stop after Table 8")
        parser.add_argument("--corpus", type=Path, metavar="FILE", help="instead of WordNet's")
        parser.add_argument(
            "--items", type=int, default=PAPER_ITEMS, help="fewer for a small corpus"
        )
        add_column_flags(parser)
        add_port_flag(parser)
        add_json_flag(parser)

    def handle(self, **options: Any) -> None:
        server = None if options["no_serve"] else Server(options["port"])
        demo = run_demo(
            options["corpus"],
            items=options["items"],
            text_column=options["text"],
            label_column=options["label"],
            say=lambda line: print(line, file=sys.stderr),
        )
        table, progress = study_table8(demo.rehearsal), study_progress(demo.rehearsal)
        folder = default_folder(demo.rehearsal)
        if not (folder / REPORT).exists():
            write_downloads(demo.rehearsal)
        link = (server.address if server else site_address()) + demo.open_study.entry_path
        self.show(
            {
                "study": demo.rehearsal.pk,
                "items": progress.items,
                "answers": progress.counted_answers,
                "simulated": demo.rehearsal.simulated,
                "report": str(folder / REPORT),
                "table8": table.to_records(),
                "notes": table.notes,
                "link": link,
            },
            f"\n{table.to_text()}\nThe report is {folder / REPORT}, beside the raw answers.\n",
        )
        if server:
            server.run(announce=sys.stderr if self.as_json else sys.stdout, try_it=link)

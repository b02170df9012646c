from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.judges.assessment import DEFAULT_EPSILON
from analysis.report.formats import to_text
from evaluation.core.audit import COMMAND, audit_download
from evaluation.errors import Refused
from evaluation.judging.results import FILE, compare_judges, judge_summaries, judges_csv
from evaluation.judging.runs import run_judge, set_up_judge, site_endpoint
from evaluation.judging.screens import distinct_trials, judge_screens, require_judgeable
from evaluation.management.base import StudyplatformCommand, progress_bar
from evaluation.management.study.report import add_look_flag
from evaluation.models import Study
from evaluation.reports.downloads import default_folder, write_files
from evaluation.reports.looks import look_now
from hits.chat import KEY_VARIABLE, URL_VARIABLE

HELP = "have a language model take the study's screens, and compare it with people"
_OF_A_RUN = ("endpoint", "prices", "cap", "max_tokens", "screens")


def add_arguments(parser: ArgumentParser) -> None:
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--model", metavar="NAME", help="as its server names it")
    one.add_argument("--preview", action="store_true", help="print the first screen; send nothing")
    parser.add_argument(
        "--endpoint",
        metavar="URL",
        help=f"an OpenAI-compatible API, or set {URL_VARIABLE}; any key goes in {KEY_VARIABLE}",
    )
    parser.add_argument(
        "--prices", nargs=2, metavar=("IN", "OUT"), help="for a million tokens; 0 0 if it is free"
    )
    parser.add_argument(
        "--cap", metavar="AMOUNT", help="for this model's runs on this study in all"
    )
    parser.add_argument("--max-tokens", type=int, metavar="N", help="for a reply; 500 by default")
    parser.add_argument("--screens", type=int, metavar="N", help="only the first N, to try it")
    parser.add_argument("--compare", action="store_true", help="set the judges beside the people")
    parser.add_argument(
        "--epsilon", type=float, default=DEFAULT_EPSILON, metavar="E", help="as for analyze --judge"
    )
    parser.add_argument("--out", type=Path, metavar="FOLDER", help=f"for {FILE}")
    add_look_flag(parser)


def run(command: StudyplatformCommand, study: Study, options: dict[str, Any]) -> None:
    if options["model"] is not None:
        _judge(study, options)
    elif any(options[name] is not None for name in _OF_A_RUN):
        raise Refused("Name the model as well (--model).")
    elif options["preview"]:
        require_judgeable(study)
        screen = next(judge_screens(study, distinct_trials(study)))
        text = "\n\n".join(each["content"] for each in screen.messages)
        return command.show({"messages": screen.messages, "schema": screen.schema}, text)
    judges = judge_summaries(study)
    data: dict[str, Any] = {"study": study.pk, "models": judges}
    lines = [
        "{judge}, a language model, answered {answered:,} of {trials:,} trials and failed at "
        "{unanswered:,}. It has spent {spent} of {cap}.".format(**each)
        for each in judges
    ] or ["No model has taken this study yet. Name one with --model."]
    if any(each["answered"] for each in judges):
        folder = options["out"] or default_folder(study)
        data["file"] = str(write_files({FILE: "".join(judges_csv(study))}, folder) / FILE)
        audit_download(COMMAND, FILE, study)
        lines.append(f"The models' answers are in {data['file']}")
    if options["compare"]:
        if options["look_now"]:
            look_now(study=study)
        judging, document = compare_judges(study, options["epsilon"])
        data |= judging.to_json() | {"simulated": study.simulated}
        lines += ["", to_text(document, details=True)]
    command.show(data, "\n".join(lines))


def _judge(study: Study, options: dict[str, Any]) -> None:
    require_judgeable(study)
    if not options["prices"]:
        raise Refused("Give the model's --prices for a million tokens in and out, or 0 0 if free.")
    settings = {name: options[name] for name in ("model", "cap", "max_tokens", "screens")}
    settings["input_price"], settings["output_price"] = options["prices"]
    endpoint = options["endpoint"] or site_endpoint()
    judge = set_up_judge(study=study, settings=settings, endpoint=endpoint)
    # Not as a job: a worker has neither this shell's key nor, perhaps, a way to its server.
    with progress_bar() as progress:
        run_judge(judge, endpoint, progress)

"""`analyze`: from any file of ratings or choices, or a replication archive, to its findings."""

import io
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, get_args

import pandas as pd

from analysis._wording import listed, quoted
from analysis.archive import is_archive, read_archive
from analysis.errors import InputError
from analysis.findings import Findings, analyse, counted
from analysis.judges.files import JudgedFiles
from analysis.options import OPTION_OF_FLAG, Columns, Options
from analysis.plan import AnalysisPlan, Family, outcome_answers
from analysis.preview import Preview, preview_file
from analysis.ratings import Ratings, find_baseline, read_ratings
from analysis.report import Record
from analysis.tables import _source

__all__ = ["Columns", "FileAnalysis", "Options", "Preview", "analyse_file", "preview_file"]

_OF_AN_ARCHIVE = ("outcomes", "pairwise")
_FLAG = re.compile(rf" \(--({'|'.join(OPTION_OF_FLAG)})\)")


@dataclass(frozen=True)
class FileAnalysis:
    findings: Findings
    record: Record
    rejected: int

    def to_json(self) -> dict[str, Any]:
        return {**self.findings.to_json(), "rejected": self.rejected, "notes": self.record.notes}


def analyse_file(
    source: str | Path | BinaryIO | pd.DataFrame,
    options: Options | None = None,
    *,
    name: str | None = None,
    flags: bool = True,
    columns: Columns | None = None,
    **changes: Any,
) -> FileAnalysis:
    """Raises InputError. An archive brings its own plan, which the options can override.

    `columns` and further keywords replace fields of `options`. Without `flags`, notes and refusals
    name no flag of the command, and a refusal's `option` is the field that would settle it.
    """
    options = replace(options or Options(), **(vars(columns) if columns else {}) | changes)
    if isinstance(source, pd.DataFrame):
        source, name = io.BytesIO(source.to_csv(index=False).encode()), name or "The data frame"
    if flags:
        return _analyse(source, options, name)
    try:
        result = _analyse(source, options, name)
    except InputError as error:
        plain = InputError(without_flags(str(error)))
        plain.option = OPTION_OF_FLAG[flag[1]] if (flag := _FLAG.search(str(error))) else ""
        raise plain from error
    result.record.notes = list(map(without_flags, result.record.notes))
    return result


def without_flags(message: str) -> str:
    return _FLAG.sub("", message)


def _analyse(source: str | Path | BinaryIO, options: Options, name: str | None) -> FileAnalysis:
    margin = options.equivalence_margin
    if margin is not None and not 0 < margin < math.inf:
        raise InputError("The equivalence margin must be a number above zero (--margin).")
    if options.family and options.family not in get_args(Family):
        raise InputError(f"Choose the family from {listed(get_args(Family))} (--family).")
    if any(each is not None for each in (options.judges, options.epsilon, options.outputs)):
        return _analyse_with_judges(source, options, name or _source.name_of(source))
    ratings, record = read_any(source, baseline=options.baseline, columns=options, name=name)
    findings = analyse(ratings.answers, _chosen_plan(ratings, record, options))
    return FileAnalysis(findings, record, ratings.rejected)


def _analyse_with_judges(
    source: str | Path | BinaryIO, options: Options, name: str
) -> FileAnalysis:
    content = _source.read_bytes(source, name)
    files = JudgedFiles(content, name, options)
    ratings, record = read_any(
        io.BytesIO(content),
        baseline=options.baseline or None,
        columns=files.options,
        name=name,
        needs_condition=False,
    )
    if ratings.by_models:
        raise InputError(
            f"Every row of {name} has the “source” “model”, so these are not people's answers. "
            "Give the people's file here, and the models' as the judges' (--judge)."
        )
    plan = _chosen_plan(ratings, record, options)
    judging, notes = files.judging(ratings.answers, plan)
    if files.labels:
        # Labels have no mean, so conditions cannot be compared by them.
        answers = counted(ratings.answers)
        raters, items = answers[["worker", "item"]].nunique()
        findings = Findings(plan, len(answers), int(raters), int(items))
    else:
        findings = analyse(ratings.answers, plan)
    findings.judging, record.notes = judging, [*record.notes, *notes]
    return FileAnalysis(findings, record, ratings.rejected)


def _chosen_plan(ratings: Ratings, record: Record, options: Options) -> AnalysisPlan:
    """What departs from an archive's own plan is added to its record."""
    main = ratings.plan.outcomes[0]
    if (
        options.family == "logistic"
        and outcome_answers(ratings.answers, main)["value"].nunique() > 2
    ):
        raise InputError(
            f"{quoted(main.title)} takes more than two values, and a logistic model needs two. "
            "Choose the ordinal family (--family), or score each answer as 0 or 1 (--score)."
        )
    if options.lower_is_better:
        if main.kind == "preference":
            raise InputError(
                "A choice has no lower end (--lower-is-better). Where raters chose the worse side, "
                "give the scores “first=0” and “second=1” (--score)."
            )
        main = main.model_copy(update={"lower_is_better": True})
    margin = options.equivalence_margin or ratings.plan.equivalence_margin
    # Choices and judges need no baseline, and without one no condition is special.
    needs_none = ratings.plan.pairwise or options.judges is not None
    has_no_plan = needs_none and record.deviations is None
    plan = ratings.plan.model_copy(
        update={
            "all_pairs": options.all_pairs
            or ratings.plan.all_pairs
            or (has_no_plan and not options.baseline),
            "outcomes": [main, *ratings.plan.outcomes[1:]],
            "equivalence_margin": margin,
            "family": options.family or ratings.plan.family,
        }
    )
    if record.deviations is not None and plan.family != ratings.plan.family:
        record.deviations.append(
            f"This analysis uses the {plan.family} family; the plan has the {ratings.plan.family}."
        )
    if record.deviations is not None and margin != ratings.plan.equivalence_margin:
        record.deviations.append("This analysis uses an equivalence margin that was not planned.")
    if record.deviations is not None and not ratings.plan.all_pairs:
        record.deviations += plan.deviations
    return plan


def read_any(
    source: str | Path | BinaryIO,
    *,
    baseline: str | None,
    columns: Columns | None = None,
    name: str | None = None,
    needs_condition: bool = True,
) -> tuple[Ratings, Record]:
    name, columns = name or _source.name_of(source), columns or Columns()
    content = _source.read_bytes(source, name)
    if not is_archive(content):
        ratings = read_ratings(
            io.BytesIO(content),
            baseline=baseline,
            columns=columns,
            name=name,
            needs_condition=needs_condition,
        )
        return ratings, Record(title=f"Analysis of {Path(name).name}", notes=ratings.notes)
    if any(getattr(columns, each) for each in vars(Columns()) if each not in _OF_AN_ARCHIVE):
        raise InputError(f"{name} is a replication archive, whose columns are fixed. Name none.")
    answers, planned, record = read_archive(content, name)
    plan = _overridden(planned, baseline, columns, name)
    if (plan.baseline, plan.outcomes[0]) != (planned.baseline, planned.outcomes[0]):
        changed = "This analysis uses another baseline or main outcome than the plan's."
        record.deviations = [*(record.deviations or []), changed]
    return Ratings(answers, plan, record.notes), record


def _overridden(
    plan: AnalysisPlan, baseline: str | None, columns: Columns, name: str
) -> AnalysisPlan:
    known = {outcome.name: outcome for outcome in plan.outcomes}
    if unknown := [quoted(each) for each in columns.outcomes if each not in known]:
        raise InputError(f"{name} has no outcome {unknown[0]}. It has {listed(list(known), 20)}.")
    outcomes = [known[each] for each in dict.fromkeys(columns.outcomes)] or plan.outcomes
    changes = {
        "baseline": find_baseline(baseline or plan.baseline, list(plan.conditions), name),
        "outcomes": outcomes,
        # The margin is in the main outcome's units.
        "equivalence_margin": plan.equivalence_margin if outcomes[0] == plan.outcomes[0] else None,
    }
    return plan.model_copy(update=changes)

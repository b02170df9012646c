"""What a study's judges answered: as a file for `analyze --judge`, and beside its people."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from django.db.models import Count, Q

from analysis.export import frame_lines
from analysis.findings import counted
from analysis.judges import Judging
from analysis.judges.assessment import DEFAULT_EPSILON, Kind, assess
from analysis.plan import TIE, AnalysisPlan, Outcome, outcome_answers
from analysis.report.document import Document, Section, Table
from analysis.report.judges import judges_section
from evaluation.collection.display import content_of
from evaluation.design.judges import from_millionths
from evaluation.errors import Refused
from evaluation.judging.screens import distinct_trials
from evaluation.models import Stimulus, Study, TrialStimulus
from evaluation.reports.answer_frame import judge_frame
from evaluation.reports.looks import visible_answers
from evaluation.reports.plans import study_plan

FILE = "judges.csv"
_CHOICES = {1: "first", 0: "second", TIE: "tie"}


def judge_summaries(study: Study) -> list[dict[str, Any]]:
    judges = study.judges.select_related("job").annotate(
        answered=Count("answers", filter=Q(answers__values__isnull=False)),
        unanswered=Count("answers", filter=Q(answers__values__isnull=True)),
    )
    trials = len(distinct_trials(study)) if judges else 0
    return [
        {
            "judge": judge.name,
            "source": "model",
            "served_by": sorted(set(judge.answers.values_list("served_by", flat=True)) - {""}),
            "trials": max(trials, judge.answered + judge.unanswered),
            "answered": judge.answered,
            "unanswered": judge.unanswered,
            "spent": from_millionths(judge.spent),
            "cap": from_millionths(judge.parsed_settings.cap_millionths),
        }
        for judge in judges.order_by("pk")
    ]


def judges_csv(study: Study) -> Iterator[str]:
    """The main outcome is `value` or `choice`, and the others have their names in answers.csv."""
    answers, plan = _answers(study), study_plan(study)
    # Choices between the outputs of a screen have no rows of their own.
    main, *others = [each for each in _judged(plan) if each.is_choice or each.kind != "preference"]

    def column(outcome: Outcome) -> pd.Series:
        values = outcome_answers(answers, outcome)["value"].reindex(answers.index)
        return values.map(_CHOICES) if outcome.is_choice else values

    table = answers[["worker", "item"]].rename(columns={"worker": "judge"})
    if main.is_choice:
        table = table.assign(first=answers["condition"], second=answers["other"])
    else:
        table = table.assign(condition=answers["condition"])
    outcomes = {"choice" if main.is_choice else "value": column(main)}
    outcomes |= {each.name: column(each) for each in others}
    # A question's own column holds the words that were chosen or written.
    given = {
        name: answers[name] for name in answers.columns if name.startswith("q_") and "." not in name
    }
    return frame_lines([table.assign(**outcomes | given, source="model")])


def compare_judges(study: Study, epsilon: float = DEFAULT_EPSILON) -> tuple[Judging, Document]:
    """People's answers are read through the guard on early looks, as for the study's report."""
    if not 0 <= epsilon < 1:
        raise Refused("The judges' allowance must be at least 0 and under 1.")
    plan, judges = study_plan(study), _answers(study)
    outcome = _judged(plan)[0]
    people, judged = (
        outcome_answers(each, outcome).dropna(subset="value")
        for each in (counted(visible_answers(study)), judges)
    )
    if people.empty or judged.empty:
        raise Refused("Both people and a judge have to answer before they can be compared.")
    kinds: dict[str, Kind] = {"preference": "preference", "rate": "rate"}
    kind, plan = kinds.get(outcome.kind, "rating"), plan.model_copy(update={"outcomes": [outcome]})
    if kind != "preference":
        people, judged = (each.drop(columns="other", errors="ignore") for each in (people, judged))
    judging = assess(people, judged, plan, kind=kind, epsilon=epsilon, lengths=_lengths(study))
    blocks = [b for b in judges_section(judging, plan) if not isinstance(b, Table) or b.rows]
    section = Section(f"Judges beside people: {outcome.title}", blocks)
    return judging, Document(f"Judges of {study}", [section], study.simulated)


def _answers(study: Study) -> pd.DataFrame:
    if (answers := judge_frame(study)).empty:
        raise Refused("No model has answered this study's screens yet.")
    return answers


def _judged(plan: AnalysisPlan) -> list[Outcome]:
    """A model has no time to measure."""
    return [each for each in plan.outcomes if each.kind != "seconds" and not each.credited_by]


def _lengths(study: Study) -> pd.Series:
    """The characters that each stimulus adds to its item's screen."""
    parts = study.design.screens[study.design.analysed_phases[0]].parts
    shown = TrialStimulus.objects.filter(trial__block__study=study).values("stimulus")
    stimuli = Stimulus.objects.filter(pk__in=shown).select_related("item", "condition")
    lengths = {
        (each.item.key, each.condition.name): sum(
            len(content_of(part, each.cells).text)
            for part in parts
            if part.column in each.own_columns
        )
        for each in stimuli.iterator()
    }
    return pd.Series(lengths, dtype=float).rename_axis(["item", "condition"])

"""The judges' file, read in the same way as the people's, and the outputs that both were shown."""

import io
from dataclasses import replace

import pandas as pd

from analysis._columns import default_outcomes, long_table, looks_pairwise
from analysis._values import label_codes
from analysis._wording import quoted
from analysis.archive import is_archive
from analysis.errors import InputError
from analysis.export import without_guard
from analysis.findings import counted
from analysis.judges.assessment import DEFAULT_EPSILON, Judging, Kind, assess
from analysis.options import Columns, Options
from analysis.plan import AnalysisPlan, Outcome, outcome_answers
from analysis.presets import PREFERENCE
from analysis.ratings import read_ratings
from analysis.tables import _source
from analysis.tools import Export

_OUTPUT_COLUMNS = {"condition": "output", "first": "first_output", "second": "second_output"}


class JudgedFiles:
    """`options` are those with which to read the people's file. `labels` is empty for numbers."""

    def __init__(self, people: bytes, name: str, options: Options) -> None:
        if options.judges is None:
            raise InputError("Give the judges' file as well (--judge).")
        self.epsilon = DEFAULT_EPSILON if options.epsilon is None else options.epsilon
        if not 0 <= self.epsilon < 1:
            raise InputError("The judges' allowance must be at least 0 and under 1 (--epsilon).")
        self.people_name, self.name = name, _source.name_of(options.judges)
        self.content = _source.read_bytes(options.judges, self.name)
        self.judges = long_table(io.BytesIO(self.content), Columns(), self.name)[0]
        if not self.judges.find("judge"):
            raise self.judges.lacking("judge", "", "Put each model's name under “judge”.")
        self.tables, self.options = [self.judges], options
        self.labels: dict[str, float] = {}
        if options.outputs is not None:
            self.tables.insert(0, long_table(options.outputs, Columns(), None)[0])
            if _lengths(self.tables[:1], options) is None:
                hint = "It needs “item”, “output”, and “condition” if there are several."
                raise InputError(f"{self.tables[0].table.name} gives no outputs. {hint}")
        if not is_archive(people):
            self.tables.append(long_table(io.BytesIO(people), options, name)[0])
            self._look_at(self.tables[-1])

    def _look_at(self, people: Export) -> None:
        options = self.options
        if options.pairwise or (looks_pairwise(people) and not options.condition):
            self.options = replace(options, pairwise=True)
            return
        usual = [*default_outcomes(people, False), "choice", "label"]
        asked = options.outcomes or [next(filter(people.find, usual), "value")]
        own, judged = people.find(asked[0]), self._answer_header([asked[0]])
        if own and not options.scores:
            cells = pd.concat([people.table.frame[own], self.judges.table.frame[judged]])
            self.labels = label_codes(cells)
        if self.labels:
            scale = (-1, len(self.labels))
            self.options = replace(options, outcomes=asked[:1], scores=self.labels, scale=scale)

    def _answer_header(self, names: list[str]) -> str:
        found = filter(None, map(self.judges.find, [*names, "value", "choice", "label"]))
        if header := next(found, None):
            return header
        raise self.judges.lacking(
            names[0], "", "Name its answers' column as the people's is named."
        )

    def judging(self, answers: pd.DataFrame, plan: AnalysisPlan) -> tuple[Judging, list[str]]:
        """Of the plan's main outcome, and notes on the judges' file."""
        outcome, options = plan.outcomes[0], self.options
        if outcome.credited_by:
            raise InputError("In a pairwise study, judges are compared on a choice (--outcome).")
        usual = "choice" if outcome.name == PREFERENCE.name else outcome.name
        columns = Columns(
            worker="judge",
            item=self.judges.find(options.item) or "",
            condition=self.judges.find(options.condition) or "",
            outcomes=[self._answer_header([*options.outcomes[:1], usual, outcome.source])],
            scores=options.scores,
            scale=options.scale,
            missing=options.missing,
            pairwise=plan.pairwise,
            first=self.judges.find(options.first) or "",
            second=self.judges.find(options.second) or "",
        )
        read = read_ratings(
            io.BytesIO(self.content),
            baseline=None,
            columns=columns,
            name=self.name,
            needs_condition=False,
            of_people=False,
        )
        people, judges = (
            _valued(counted(answers), outcome),
            _valued(read.answers, read.plan.outcomes[0]),
        )
        if not (plan.pairwise or columns.condition or self.judges.default("condition")):
            judges = self._with_conditions(judges, people)
        kind = self._kind(outcome)
        lengths = _lengths(self.tables, options, list(plan.conditions))
        found = assess(people, judges, plan, kind=kind, epsilon=self.epsilon, lengths=lengths)
        if not any(judge.units for judge in found.judges):
            first = ", ".join(map(quoted, judges.filter(["item", "condition", "other"]).iloc[0]))
            raise InputError(
                f"People answered nothing that is in {self.name}, whose first row is {first}. "
                f"Spell its items and conditions as {self.people_name} does."
            )
        return found, [f"{self.name}: {note}" for note in read.notes]

    def _kind(self, outcome: Outcome) -> Kind:
        if self.labels:
            return "label"
        if outcome.kind == "preference":
            return "preference"
        return "rate" if outcome.kind == "rate" else "rating"

    def _with_conditions(self, judges: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
        """A file with no conditions will do where an item has only one."""
        pairs = people[["item", "condition"]].drop_duplicates()
        if pairs["item"].duplicated().any():
            hint = "People answered an item under several conditions, so say which one was judged."
            raise self.judges.lacking("condition", "", hint)
        if pairs["condition"].nunique() == 1:
            return judges.assign(condition=pairs["condition"].iloc[0])
        conditions = judges["item"].map(pairs.set_index("item")["condition"])
        return judges.assign(condition=conditions.fillna(judges["condition"]))


def _valued(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    return outcome_answers(answers, outcome).dropna(subset="value")


def _lengths(
    tables: list[Export], options: Options, conditions: list[str] | None = None
) -> pd.Series | None:
    """In characters, by item and condition, from the first table that has each output."""
    parts = []
    for export in tables:
        frame, item = export.table.frame, export.find(options.item) or export.default("item")
        for role, wanted in _OUTPUT_COLUMNS.items():
            if not (item and (output := export.find(wanted))):
                continue
            named = export.find(options.condition) if role == "condition" else None
            part = pd.DataFrame({"item": frame[item].map(without_guard)})
            if header := named or export.default(role):
                part["condition"] = frame[header].map(without_guard)
            else:
                part["condition"] = conditions[0] if conditions and len(conditions) == 1 else ""
            parts.append(part.assign(length=frame[output].str.len()))
    return pd.concat(parts).groupby(["item", "condition"])["length"].first() if parts else None

"""What Analyze a file asks. Its lists come from the file itself."""

from collections.abc import Iterable
from typing import Any

from django import forms

from analysis.any_file import Options, Preview
from analysis.plan import AnalysisPlan
from analysis.preview import ARCHIVE
from analysis.ratings import parse_scores

# Where a field is not named as its option is.
_FIELD_OF_OPTION = {"outcomes": "outcome", "equivalence_margin": "margin", "scale": "lowest"}
_ROLES = ("worker", "item", "condition", "first", "second")
_FAMILIES = [
    ("", "Linear, or as an archive's plan says"),
    ("linear", "Linear"),
    ("ordinal", "Ordinal, for points on a scale"),
    ("logistic", "Logistic, for yes or no"),
]


class _Names(forms.MultipleChoiceField):
    """The reader checks the names, and says more about a wrong one."""

    def valid_value(self, value: str) -> bool:
        return True


def _listed(label: str, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, widget=forms.Select, **options)


def _lines(label: str, example: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 2, "placeholder": example})
    return forms.CharField(label=label, widget=widget, help_text=help_text)


class AnalyzeForm(forms.Form):
    file = forms.FileField(
        help_text="A spreadsheet or CSV, an export from Qualtrics, jsPsych, Label Studio, Potato "
        "or MTurk, or a replication archive."
    )
    worker = _listed("Rater")
    item = _listed("Item")
    condition = _listed("Condition or system")
    first = _listed("System shown first")
    second = _listed("System shown second")
    outcome = _listed("Main outcome")
    baseline = _listed("Baseline", help_text="The others are compared with it.")
    pairwise = forms.BooleanField(label="Each row is a choice between two systems")
    wide = forms.CharField(
        label="How those columns are named",
        widget=forms.TextInput({"placeholder": "{item}_{condition}"}),
        help_text="For names like doc1_lime, write {item}_{condition}.",
    )
    column_map = forms.FileField(
        label="Or a table that says what each holds",
        help_text="With the headers column, item and condition.",
    )
    lowest = forms.FloatField(label="Lowest point of the scale")
    highest = forms.FloatField(label="Highest point", help_text="Values beyond are left out.")
    missing = _lines("Codes for a missing answer", "-99", "One on each line.")
    scores = _lines(
        "Scores for answers in words", "Agree=4", "One on each line. Yes and No need none."
    )
    more_outcomes = _Names(label="Further outcomes")
    family = forms.ChoiceField(label="Model", choices=_FAMILIES)
    margin = forms.FloatField(
        label="Equivalence margin", help_text="The smallest difference that would matter."
    )
    lower_is_better = forms.BooleanField(label="Lower is better, as for a count of errors")
    all_pairs = forms.BooleanField(label="Compare every pair")
    judges = forms.FileField(
        label="Models' answers to the same questions",
        help_text="Like your file, with a column judge in place of the rater's.",
    )
    outputs = forms.FileField(
        label="The texts that were judged", help_text="To see whether the models favour long ones."
    )
    epsilon = forms.FloatField(label="The models' allowance for being cheaper")

    GROUPS = {
        "Each stimulus has a column of its own": ["wide", "column_map"],
        "The scale, missing answers and words": ["lowest", "highest", "missing", "scores"],
        "The analysis": ["family", "margin", "more_outcomes", "lower_is_better", "all_pairs"],
        "Compare models' judgements with people's": ["judges", "outputs", "epsilon"],
    }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, field in self.fields.items():
            field.required = name == "file"

    def clean(self) -> None:
        if (self.cleaned_data.get("lowest") is None) != (self.cleaned_data.get("highest") is None):
            self.add_error("lowest", "Give both ends of the scale, or neither.")

    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {heading: [self[name] for name in names] for heading, names in self.GROUPS.items()}

    def options(self, suggested: Options) -> Options:
        """Raises InputError."""
        given = self.cleaned_data
        main = [given["outcome"]] if given["outcome"] else []
        if given["more_outcomes"] and not main:
            main = list(suggested.outcomes[:1])
        same = (*_ROLES, "baseline", "wide", "column_map", "pairwise", "lower_is_better")
        return Options(
            **{name: given[name] for name in (*same, "all_pairs", "judges", "outputs", "epsilon")},
            outcomes=list(dict.fromkeys([*main, *given["more_outcomes"]])),
            scores=parse_scores(given["scores"].splitlines()),
            scale=None if given["lowest"] is None else (given["lowest"], given["highest"]),
            missing=[code for line in given["missing"].splitlines() if (code := line.strip())],
            equivalence_margin=given["margin"],
            family=given["family"] or None,
        )

    def offer(self, preview: Preview, plan: AnalysisPlan | None) -> None:
        """Fill the lists. `plan` is the file as it reads so far, if it does."""
        suggested, columns = preview.suggested, list(preview.table.columns)
        if preview.tool == ARCHIVE and plan:
            columns = [outcome.name for outcome in plan.outcomes]
        # A list's first entry takes the default, and names it where it is known.
        defaults = {name: getattr(suggested, name) for name in _ROLES}
        for name, default in (defaults | {"outcome": next(iter(suggested.outcomes), "")}).items():
            is_found = plan and not self[name].value()
            self._fill(name, default or ("As in the file" if is_found else "Choose…"), columns)
        self.fields["more_outcomes"].widget.choices = [(each, each) for each in columns]
        none = "None: compare every pair" if plan and plan.pairwise else "Choose…"
        conditions = plan.conditions if plan else preview.conditions
        self._fill("baseline", suggested.baseline or none, conditions)

    def refuse(self, message: str, option: str) -> None:
        name = _FIELD_OF_OPTION.get(option, option)
        self.add_error(name if name in self.fields else None, message)

    def _fill(self, name: str, default: str, choices: Iterable[str]) -> None:
        others = [(each, each) for each in choices if each != default]
        self.fields[name].widget.choices = [("", default), *others]

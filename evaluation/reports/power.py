"""A question of power, checked once for the command, the power page and the study form."""

from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

from django import forms

from analysis.any_file import Columns, without_flags
from analysis.assumptions import KINDS, Assumptions, from_pilot, typical
from analysis.cheapest import Limits
from analysis.errors import InputError
from analysis.plan import Outcome
from analysis.power import MOST_ITEMS, Costs, Question
from analysis.presets import CONFIDENCE, TIME
from analysis.report.power import PowerReport, power_report
from evaluation.design.presets import TASKS
from evaluation.errors import Refused

_COSTS = Costs()


class PowerForm(forms.Form):
    """An empty field takes its initial value."""

    kind = forms.ChoiceField(
        label="Main outcome",
        choices=[(name, each.title) for name, each in KINDS.items()],
        error_messages={"invalid_choice": f"Choose one of {', '.join(KINDS)}."},
    )
    difference = forms.FloatField(
        label="Difference to detect",
        min_value=1e-6,
        max_value=1e6,
        help_text="In points, a share, or log seconds; for a choice between two, 0.1 means 60 to "
        "40. Leave it out for a small one.",
    )
    sd = forms.FloatField(
        label="SD of one answer",
        min_value=1e-6,
        max_value=1e6,
        help_text="Leave it out for what is typical of the main outcome.",
    )
    target = forms.FloatField(label="Power wanted", initial=0.8, min_value=0.5, max_value=0.999)
    hourly_pay = forms.DecimalField(
        label="Pay per hour",
        initial=Decimal(_COSTS.hourly_cents) / 100,
        min_value=0,
        max_value=10**7,
        decimal_places=2,
    )
    fee = forms.DecimalField(
        label="Recruiter's fee, in percent",
        initial=_COSTS.fee_percent,
        min_value=0,
        max_value=1000,
        decimal_places=2,
    )
    seconds = forms.FloatField(
        label="Seconds per trial", initial=_COSTS.seconds_per_trial, min_value=0.1, max_value=86400
    )
    other_seconds = forms.FloatField(
        label="Seconds outside the trials",
        initial=_COSTS.seconds_to_start,
        min_value=0,
        max_value=86400,
        help_text="Consent, instructions, comprehension check and questionnaire.",
    )
    items = forms.IntegerField(label="Items that you have", min_value=2, max_value=50 * MOST_ITEMS)
    conditions = forms.IntegerField(label="Conditions", initial=4, min_value=2, max_value=1000)
    raters = forms.IntegerField(
        label="Raters per trial",
        initial=5,
        min_value=1,
        max_value=1000,
        help_text="For each item under each condition, or each pair of conditions.",
    )
    block_size = forms.IntegerField(
        label="Trials per person", initial=20, min_value=1, max_value=1000
    )
    waves = forms.IntegerField(label="Waves", initial=1, min_value=1, max_value=10)
    minutes = forms.FloatField(
        label="Longest sitting, in minutes",
        initial=Limits().minutes,
        min_value=1,
        max_value=1440,
        help_text="The search for the cheapest design keeps within it.",
    )
    practice = forms.IntegerField(label="Practice trials", initial=0, min_value=0, max_value=1000)
    checks = forms.IntegerField(label="Attention checks", initial=0, min_value=0, max_value=1000)
    foil_share = forms.FloatField(
        label="Share of foils",
        initial=0,
        min_value=0,
        max_value=0.99,
        help_text="Give it only for an outcome that leaves foils out.",
    )
    between = forms.BooleanField(label="Each person sees only one condition")
    no_futility = forms.BooleanField(label="Waves never stop for futility")

    def __init__(self, data: dict | None = None, **options: Any) -> None:
        super().__init__(data, **options)
        for field in self.fields.values():
            field.required = False

    def _given(self) -> dict[str, Any]:
        if not self.is_valid():
            errors = (f"{self[name].label}: {each[0]}" for name, each in self.errors.items())
            raise Refused(" ".join(errors))
        return {
            name: self.fields[name].initial if value is None else value
            for name, value in self.cleaned_data.items()
        }

    def costs(self) -> Costs:
        given = self._given()
        return Costs(
            hourly_cents=int(given["hourly_pay"] * 100),
            fee_percent=given["fee"],
            seconds_per_trial=given["seconds"],
            seconds_to_start=given["other_seconds"],
            extra_trials=given["practice"] + given["checks"],
        )

    def report(
        self,
        pilot: Path | BinaryIO | None,
        columns: Columns,
        planned: Outcome | None = None,
        *,
        flags: bool = False,
        items_at_hand: int | None = None,
    ) -> PowerReport:
        """`planned` is the study's main outcome. It counts unless `columns` names another.

        Only with `flags` do the words about a pilot name the command's flags. `items_at_hand` is
        for a design that uses only some of them.
        """
        given = self._given()
        worded = str if flags else without_flags
        try:
            assumed = _assumptions(given, pilot, columns, planned)
        except InputError as error:
            raise Refused(worded(str(error))) from error
        # A study form sends its foils whatever the outcome, and most outcomes count them.
        counts_foils = planned is not None and "foil" not in assumed.outcome.unless
        question = Question(
            difference=given["difference"] or assumed.small_difference,
            variances=assumed.variances,
            conditions=given["conditions"],
            raters=given["raters"],
            block_size=given["block_size"],
            between=given["between"],
            costs=self.costs(),
            foil_share=0 if counts_foils else given["foil_share"],
            pairwise=assumed.outcome.kind == "preference",
            waves=given["waves"],
            futility=not given["no_futility"],
        )
        if question.pairwise and question.difference >= 0.5:
            raise Refused(
                "For a choice between two, the difference is how far the winner's share is above "
                "a half. Give less than 0.5: 0.1 means 60 to 40."
            )
        if question.waves > (given["items"] or question.waves):
            raise Refused("Each wave needs items of its own. Give more items, or fewer waves.")
        return power_report(
            question,
            target=given["target"],
            items=given["items"],
            limits=Limits(items=items_at_hand or given["items"], minutes=given["minutes"]),
            notes=list(map(worded, assumed.notes)),
        )


def outcome_named(name: str) -> Outcome:
    """A name that no task knows is a researcher's own rating."""
    known = [CONFIDENCE, TIME, *(each for preset in TASKS.values() for each in preset.outcomes)]
    return next((each for each in known if each.name == name), Outcome(name=name, title=name))


def _assumptions(
    given: dict[str, Any], pilot: Path | BinaryIO | None, columns: Columns, planned: Outcome | None
) -> Assumptions:
    if pilot:
        return from_pilot(pilot, columns, planned)
    outcome = planned or outcome_named(next(iter(columns.outcomes), ""))
    return typical(outcome.model_copy(update={"kind": given["kind"] or outcome.kind}), given["sd"])

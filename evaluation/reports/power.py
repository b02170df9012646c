"""A question of power, checked once for the command and the study form."""

from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

from django import forms

from analysis.any_file import Columns, read_any
from analysis.findings import counted
from analysis.plan import on_model_scale, outcome_answers
from analysis.power import MOST_ITEMS, Costs, Question, pilot_variances
from analysis.report.planning import PowerReport, power_report
from analysis.simulation import TYPICAL_SHARES, Variances
from evaluation.errors import Refused

_COSTS = Costs()


class PowerForm(forms.Form):
    """An empty field takes its initial value."""

    difference = forms.FloatField(
        label="Difference to detect",
        initial=0.16,
        min_value=1e-6,
        max_value=1e6,
        help_text="In the main outcome: points of confidence, a share, or log seconds.",
    )
    sd = forms.FloatField(
        label="SD of one answer",
        initial=0.95,
        min_value=1e-6,
        max_value=1e6,
        help_text="About 0.95 for confidence, 0.45 for accuracy, 0.6 for log seconds.",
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
    items = forms.IntegerField(label="Items that you have", min_value=2, max_value=50 * MOST_ITEMS)
    conditions = forms.IntegerField(label="Conditions", initial=4, min_value=2, max_value=1000)
    raters = forms.IntegerField(
        label="Raters per explanation", initial=5, min_value=1, max_value=1000
    )
    block_size = forms.IntegerField(
        label="Trials per person", initial=20, min_value=1, max_value=1000
    )
    foil_share = forms.FloatField(
        label="Share of foils",
        initial=0,
        min_value=0,
        max_value=0.99,
        help_text="Give it only for pred, which leaves foils out.",
    )
    between = forms.BooleanField(label="Each person sees only one condition")

    def __init__(self, data: dict | None = None, **options: object) -> None:
        super().__init__(data, **options)  # type: ignore[arg-type]
        for field in self.fields.values():
            field.required = False

    def report(self, pilot: Path | BinaryIO | None, columns: Columns) -> PowerReport:
        if not self.is_valid():
            errors = (f"{self[name].label}: {each[0]}" for name, each in self.errors.items())
            raise Refused(" ".join(errors))
        given = {
            name: self.fields[name].initial if value is None else value
            for name, value in self.cleaned_data.items()
        }
        variances, notes = _from_pilot(pilot, columns) if pilot else _typical(given["sd"])
        question = Question(
            difference=given["difference"],
            variances=variances,
            conditions=given["conditions"],
            raters=given["raters"],
            block_size=given["block_size"],
            between=given["between"],
            costs=Costs(int(given["hourly_pay"] * 100), given["fee"], given["seconds"]),
            foil_share=given["foil_share"],
        )
        return power_report(question, target=given["target"], items=given["items"], notes=notes)


def _typical(sd: float) -> tuple[Variances, list[str]]:
    variances = TYPICAL_SHARES.with_sd(sd)
    return variances, [
        f"Without a pilot, this assumes {_described(variances)}. Raters who disagree about which "
        "condition is better can make power far lower."
    ]


def _from_pilot(pilot: Path | BinaryIO, columns: Columns) -> tuple[Variances, list[str]]:
    ratings, _ = read_any(pilot, baseline=None, columns=columns)
    plan, outcome = ratings.plan, ratings.plan.outcomes[0]
    if plan.pairwise:
        raise Refused("Power is worked out for trials of one condition, not for pairwise choices.")
    rows = outcome_answers(counted(ratings.answers), outcome).dropna(subset="value")
    variances, notes = pilot_variances(on_model_scale(rows, outcome))
    scale = " (log seconds)" if outcome.kind == "seconds" else ""
    source = (
        f"The pilot's {len(rows):,} {'simulated ' * plan.simulated}answers give {outcome.title}"
        f"{scale} {_described(variances)}. A small pilot's figures are rough."
    )
    return variances, [source, *notes, *ratings.notes]


def _described(parts: Variances) -> str:
    shares = parts.with_sd(1)
    return (
        f"an SD of {parts.total**0.5:.3g}, and these shares of variance: "
        f"rater {shares.worker:.0%}, item {shares.item:.0%}, "
        f"rater × condition {shares.worker_condition:.0%}, "
        f"item × condition {shares.item_condition:.0%}"
    )

"""Everything that a plan finds in a table of answers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from analysis.breakdowns import Slice, breakdown
from analysis.classical import RankTest
from analysis.detection import Figures, confidence_by_correctness, signal_detection
from analysis.estimates import Estimate
from analysis.factors import Factorial, analyse_factors
from analysis.judges import Judging
from analysis.outcomes import analyse_outcome
from analysis.plan import SCREEN, AnalysisPlan, Outcome, in_groups, numbers, outcome_answers
from analysis.ranking import Ranking
from analysis.results import Comparison, OutcomeResult
from analysis.table8 import Table8, table8
from analysis.team import Team, team_accuracy
from analysis.waves import allow_for_stopping, stopping_rule

__all__ = ["Findings", "analyse", "counted"]

FORMAT = 1
SHORTEST_SECONDS = 1
# The status of someone whose exclusion was undone after their replacement had taken the block.
ONCE_EXCLUDED = "once_excluded"
_MOST_SCALE_POINTS = 11


@dataclass
class Findings:
    """`with_excluded` and `attentive_time` are sensitivity analyses, made where they can differ."""

    plan: AnalysisPlan
    answers: int
    raters: int
    items: int
    busiest_share: float | None = None
    outcomes: list[OutcomeResult] = field(default_factory=list)
    with_excluded: list[OutcomeResult] = field(default_factory=list)
    attentive_time: OutcomeResult | None = None
    table8: Table8 | None = None
    detection: Figures = field(default_factory=dict)
    confidence: Figures = field(default_factory=dict)
    # By outcome, condition and point of the scale: the number of answers.
    distributions: dict[str, dict[str, dict[float, int]]] = field(default_factory=dict)
    breakdowns: dict[str, list[Slice]] = field(default_factory=dict)
    judging: Judging | None = None
    factors: list[Factorial] = field(default_factory=list)
    teams: dict[str, Team] = field(default_factory=dict)

    @property
    def ranking(self) -> Ranking | None:
        """By the first of the preference outcomes."""
        return next((each.ranking for each in self.outcomes if each.ranking), None)

    def to_json(self) -> dict[str, Any]:
        """The keys that docs/statistics.md lists. What cannot be computed is None."""
        plan = self.plan
        return {
            "format": FORMAT,
            "answers": self.answers,
            "workers": self.raters,
            "items": self.items,
            "busiest_worker_share": self.busiest_share,
            "simulated": plan.simulated,
            "baseline": plan.baseline,
            "outcomes": _by_condition(self.outcomes, plan),
            "outcomes_with_excluded": _by_condition(self.with_excluded, plan),
            "models": {each.outcome.name: _model(each) for each in self.outcomes},
            **(_ranking(self.ranking) if plan.pairwise or plan.together else {}),
            "table8": self.table8.to_records() if self.table8 else None,
            "detection": _figures(self.detection),
            "confidence_by_correctness": _figures(self.confidence),
            "factors": {each.outcome.name: each.to_json() for each in self.factors},
            "team": {name: team.to_json() for name, team in self.teams.items()},
            **({"waves": plan.waves.model_dump() | _bounds(plan)} if plan.waves else {}),
            **(self.judging.to_json() if self.judging else {}),
        }


def counted(answers: pd.DataFrame, states: tuple[str, ...] = ("completed",)) -> pd.DataFrame:
    """The answers that the analysis counts: all of them, unless there is a `status`."""
    return answers[answers["status"].isin(states)] if "status" in answers else answers


def analyse(
    everyone: pd.DataFrame,
    plan: AnalysisPlan,
    progress: Callable[[float, str], None] = lambda *_: None,
) -> Findings:
    """`everyone` has `worker`, `item`, `condition`, and the columns of the plan's outcomes.

    `progress` is told the finished fraction, and what is being done.
    """
    answers = counted(everyone).reset_index(drop=True)
    trials = len(answers.drop_duplicates(SCREEN) if plan.together else answers)
    findings = Findings(plan, trials, answers["worker"].nunique(), answers["item"].nunique())
    if plan.paper_table:
        findings.table8 = plan_table8(answers, plan)
    fits = [(findings.outcomes, answers, outcome) for outcome in plan.outcomes]
    widened = counted(everyone, ("completed", "excluded", ONCE_EXCLUDED))
    if len(widened) > len(answers):
        fits += [(findings.with_excluded, widened, outcome) for outcome in plan.outcomes]
    for done, (results, rows, outcome) in enumerate(fits):
        progress(done / (len(fits) + 1), f"Fitting {outcome.title} to {len(rows):,} answers")
        # An ordinal model takes several times as long, so only the main outcome gets it unasked.
        checked = rows is answers and (done == 0 or plan.family != "linear")
        results.append(analyse_outcome(rows, outcome, plan, checked=checked))
        allow_for_stopping(results[-1], rows, plan)
    progress(len(fits) / (len(fits) + 1), "Working out breakdowns and checks")
    if answers.empty:
        return findings
    findings.busiest_share = float(answers["worker"].value_counts(normalize=True).max())
    for outcome in plan.outcomes:
        rows = outcome_answers(answers, outcome).dropna(subset="value")
        if outcome.kind == "rating" and 0 < rows["value"].nunique() <= _MOST_SCALE_POINTS:
            counts = pd.crosstab(rows["value"], rows["condition"])
            counts = counts.reindex(_scale(list(counts.index), outcome), fill_value=0)
            findings.distributions[outcome.name] = counts.to_dict()  # type: ignore[assignment]
    for name, column in (("topic", "true_topic"), ("band", "band")):
        if slices := breakdown(answers, column, plan):
            findings.breakdowns[name] = slices
    if plan.factors:
        findings.factors = [
            analyse_factors(answers, each, plan.factors, plan.item_groups) for each in plan.outcomes
        ]
    findings.teams = team_accuracy(in_groups(answers, plan.item_groups), list(plan.conditions))
    if plan.from_study:
        _add_study_extras(findings, answers)
    return findings


def plan_table8(answers: pd.DataFrame, plan: AnalysisPlan) -> Table8:
    table = table8(
        answers,
        conditions=plan.conditions,
        baseline=plan.baseline,
        raters=plan.raters,
        simulated=plan.simulated,
    )
    if plan.waves and plan.waves.decisions:
        table.notes.append(
            "These p values and stars make no allowance for the study's stopping rule, so they "
            "can overstate a difference. The report's own tests allow for it."
        )
    return table


def _scale(used: list[float], outcome: Outcome) -> list[float]:
    """With the points that nobody chose. An unknown scale is filled between its whole numbers."""
    low = min(used) if outcome.low is None else outcome.low
    high = max(used) if outcome.high is None else outcome.high
    is_whole = all(float(point).is_integer() for point in used)
    if not is_whole or high - low >= _MOST_SCALE_POINTS:
        return used
    return sorted({*used, *map(float, range(int(low), int(high) + 1))})


def _add_study_extras(findings: Findings, answers: pd.DataFrame) -> None:
    plan = findings.plan
    usable = answers.assign(
        **{name: numbers(answers, name) for name in ("pred", "foil", "conf", "correct")}
    )
    if ((usable["foil"] == 1) & usable["pred"].notna()).any():
        usable = usable.dropna(subset="pred")
        findings.detection = signal_detection(usable, list(plan.conditions), plan.baseline)
        usable = usable.assign(correct=(usable["pred"] != usable["foil"]).astype(float))
    if not (judged := usable.dropna(subset=["conf", "correct"])).empty:
        findings.confidence = confidence_by_correctness(judged, list(plan.conditions))
    doubtful = (numbers(answers, "time") < SHORTEST_SECONDS) | (numbers(answers, "hidden") == 1)
    for outcome in plan.outcomes:
        if outcome.name == "time" and doubtful.any():
            findings.attentive_time = analyse_outcome(answers[~doubtful], outcome, plan)
            allow_for_stopping(findings.attentive_time, answers[~doubtful], plan)


def _by_condition(results: list[OutcomeResult], plan: AnalysisPlan) -> dict[str, Any]:
    by_outcome: dict[str, Any] = {}
    for result in results:
        against = {c.condition: c for c in result.comparisons if c.against == plan.baseline}
        margin = plan.equivalence_margin if result is results[0] else None
        by_outcome[result.outcome.name] = {
            name: {
                "n": summary.n,
                "mean": summary.mean,
                "sd": summary.sd,
                "median": summary.median,
                **_headline(against.get(name, Comparison(name, name)), margin),
            }
            for name, summary in result.summaries.items()
        }
    return by_outcome


def _headline(comparison: Comparison, margin: float | None) -> dict[str, Any]:
    test, equivalence = comparison.headline, comparison.equivalence
    return {
        **(_test(test) if test else dict.fromkeys(["estimate", "se", "df", "t", "p", "ci95"])),
        "p_holm": comparison.headline_holm,
        "p_ttest": comparison.p_ttest,
        "effect_size": comparison.effect_size,
        "p_equivalence": equivalence.equivalence_p(margin) if equivalence and margin else None,
        **_in_units(comparison),
    }


def _bounds(plan: AnalysisPlan) -> dict[str, Any]:
    rule = stopping_rule(plan)
    return {"success_z": list(rule.success), "futility_z": list(rule.futility[:-1])}


def _in_units(comparison: Comparison) -> dict[str, Any]:
    if not (found := comparison.in_units):
        return {}
    return {"difference": found.estimate, "difference_ci95": list(found.interval())}


def _ranking(ranking: Ranking | None) -> dict[str, Any]:
    if not ranking:
        return {"ranking": [], "sides": None}
    sides = {
        "first_share": ranking.first_share,
        "tie_share": ranking.tie_share,
        "bias": _test(ranking.side_bias) if ranking.side_bias else None,
    }
    return {"ranking": [asdict(row) for row in ranking.rows], "sides": sides}


def _test(test: Estimate | RankTest) -> dict[str, Any]:
    return asdict(test) if isinstance(test, RankTest) else test.to_json()


def _model(result: OutcomeResult) -> dict[str, Any]:
    return {
        "method": result.method,
        "scale": result.scale,
        "means": {
            name: summary.modelled.estimate if summary.modelled else None
            for name, summary in result.summaries.items()
        },
        "variances": result.variances,
        "krippendorff_alpha": result.alpha,
        "comparisons": [
            {
                "condition": each.condition,
                "against": each.against,
                **_in_units(each),
                "tests": {
                    method: {**_test(test), "p_holm": each.p_holm[method]}
                    for method, test in each.tests.items()
                },
            }
            for each in result.comparisons
        ],
        "notes": result.notes,
        **({"span_agreement": asdict(result.span_agreement)} if result.span_agreement else {}),
        **(_ranking(result.ranking) if result.outcome.kind == "preference" else {}),
        **({"check": _model(result.check)} if result.check else {}),
    }


def _figures(figures: Figures) -> dict[str, Any]:
    return {
        condition: {name: asdict(each) for name, each in own.items()}
        for condition, own in figures.items()
    }

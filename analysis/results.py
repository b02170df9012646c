"""What is found for one outcome."""

from dataclasses import dataclass, field

from analysis.classical import RankTest
from analysis.estimates import Estimate
from analysis.plan import Outcome
from analysis.ranking import Ranking
from analysis.spans import SpanAgreement

METHODS = {
    "full_mixed": "Full mixed model",
    "ordinal_mixed": "Ordinal mixed model",
    "logistic_mixed": "Logistic mixed model",
    "bradley_terry": "Bradley-Terry",
    "within_screens": "Within screens, robust",
    "cluster_robust": "Two-way robust",
    "paired_item_means": "Paired t, item means",
    "wilcoxon_signed_rank": "Wilcoxon, item means",
    "student": "Student's t, answers",
    "welch": "Welch's t, answers",
    "wilcoxon_rank_sum": "Wilcoxon, answers",
}
LOGIT_METHODS = ("ordinal_mixed", "logistic_mixed")


@dataclass
class Summary:
    """Plain figures in the outcome's own units, and the model's mean, log mean or score."""

    n: int
    raters: int
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    modelled: Estimate | None = None


@dataclass
class Comparison:
    """`tests` and `p_holm` are by method. `sd` is what the effect size divides by.

    Where an ordinal or logistic model gives the headline, `in_units` is the difference in points
    or shares.
    """

    condition: str
    against: str
    headline: Estimate | None = None
    headline_holm: float | None = None
    in_units: Estimate | None = None
    sd: float | None = None
    p_ttest: float | None = None
    tests: dict[str, Estimate | RankTest] = field(default_factory=dict)
    p_holm: dict[str, float | None] = field(default_factory=dict)

    @property
    def effect_size(self) -> float | None:
        return self.headline.estimate / self.sd if self.headline and self.sd else None

    @property
    def equivalence(self) -> Estimate | None:
        """The difference in the units of an equivalence margin."""
        return self.in_units or self.headline


@dataclass
class OutcomeResult:
    """`method` is the headline's, or None if nothing could be tested. `notes` explain each gap.

    `check` is the headline again, from the other family of models.
    """

    outcome: Outcome
    summaries: dict[str, Summary]
    comparisons: list[Comparison]
    method: str | None = None
    variances: dict[str, float] = field(default_factory=dict)
    alpha: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    check: "OutcomeResult | None" = None
    ranking: Ranking | None = None
    span_agreement: SpanAgreement | None = None

    @property
    def scale(self) -> str:
        """Of the headline's estimates."""
        if self.method in LOGIT_METHODS or self.outcome.kind == "preference":
            return "log odds"
        return "log" if self.outcome.kind == "seconds" else "plain"

    @property
    def testable(self) -> list[Comparison]:
        """The comparisons whose conditions both have answers."""
        answered = {name for name, summary in self.summaries.items() if summary.n}
        return [each for each in self.comparisons if {each.condition, each.against} <= answered]

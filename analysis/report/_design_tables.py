"""Tables that only some designs have: crossed factors, and people who work with a model."""

from collections.abc import Iterator

from analysis._wording import MISSING
from analysis.estimates import Estimate
from analysis.factors import Factorial
from analysis.plan import AnalysisPlan
from analysis.report.document import Block, Cell, Number, Table, figure, p_value, unitless
from analysis.team import Team


def factor_tables(results: list[Factorial]) -> Iterator[Block]:
    note = (
        "Every condition weighs the same, and errors are clustered by rater and by item. A "
        "difference is the second level minus the first, or for an interaction the difference of "
        "two such differences. Time is in log seconds. These p values are not adjusted."
    )
    rows: list[list[Cell]] = [
        [
            result.outcome.title,
            effect.name,
            _with_interval(effect.difference),
            unitless(effect.f),
            "{}, {}".format(*effect.df),
            p_value(effect.p),
        ]
        for result in results
        for effect in result.effects
    ]
    header = ["Outcome", "Effect", "Difference [95% CI]", "F", "df", "p"]
    yield Table("factors", "Main effects and interactions", header, rows, [note])
    yield from dict.fromkeys(
        f"{result.outcome.title}: {text}" for result in results for text in result.notes
    )
    rows = [
        [result.outcome.title, f"{factor}: {level}", figure(mean)]
        for result in results
        for factor, levels in result.means.items()
        for level, mean in levels.items()
    ]
    yield Table("levels", "Means of each level", ["Outcome", "Level", "Mean"], rows, detail=True)


def team_table(teams: dict[str, Team], plan: AnalysisPlan) -> Table:
    rows: list[list[Cell]] = [
        [
            plan.conditions[name],
            figure(team.together),
            figure(team.model_alone),
            _with_interval(team.over_model),
            figure(team.person_alone),
            _with_interval(team.over_person),
        ]
        for name, team in teams.items()
    ]
    header = [
        "Condition",
        "Together",
        "Model alone",
        "Gain on model",
        "Person alone",
        "Gain on person",
    ]
    note = (
        "Accuracies, and gains with 95% intervals clustered by rater and by item. The model alone "
        "is measured on the same trials. The person alone is the same raters before the advice, "
        "or else raters who never saw any. A team is complementary if both gains are above zero."
    )
    return Table("team", "People and the model, together and alone", header, rows, [note])


def _with_interval(estimate: Estimate | None) -> Number:
    if not estimate:
        return Number(None, MISSING)
    low, high = map(figure, estimate.interval())
    return Number(estimate.estimate, f"{figure(estimate.estimate)} [{low}, {high}]")

"""The section that sets language-model judges beside people."""

from collections.abc import Iterator

from analysis._wording import MISSING, listed
from analysis.estimates import Estimate
from analysis.judges import Judging
from analysis.plan import AnalysisPlan
from analysis.report.document import Block, Cell, Table, Verdict, count, figure, p_value, share

_INTERVAL = ["95% from", "95% to"]


def judges_section(judging: Judging, plan: AnalysisPlan) -> Iterator[Block]:
    yield Verdict(_verdict(judging))
    yield (
        "Judges' answers come from language models, and are never counted as people's. A unit is "
        f"an item under {'a pair of conditions' if plan.pairwise else 'a condition'}."
    )
    yield _test_table(judging)
    yield _agreement_table(judging)
    if judging.kind == "label":
        yield "The answers are labels, so they have no mean. To rate words, give each a score."
        return
    yield _bias_table(judging)
    yield _powered_table(judging, plan)
    if all(judge.judged == judge.units for judge in judging.judges):
        yield "People answered everything that was judged, so the judges add no precision."


def _verdict(judging: Judging) -> str:
    tested = [judge for judge in judging.judges if judge.test.passed is not None]
    if not tested:
        return "There are too few shared answers to test whether a judge may stand in for people."
    test = f"the alternative annotator test, with an allowance of {judging.epsilon:g}"
    if passed := [judge.name for judge in tested if judge.test.passed]:
        verb = "passes" if len(passed) == 1 else "pass"
        return f"{listed(passed)} {verb} {test}, and may stand in for these raters on this task."
    return f"No judge passes {test}, so none is shown fit to stand in for these raters."


def _test_table(judging: Judging) -> Table:
    rows: list[list[Cell]] = [
        [
            judge.name,
            count(judge.test.raters),
            figure(judge.test.winning_rate, 2),
            figure(judge.test.advantage, 2),
            {True: "Passed", False: "Not passed", None: MISSING}[judge.test.passed],
        ]
        for judge in judging.judges
    ]
    scoring = "negative RMSE" if judging.kind == "rating" else "accuracy"
    notes = [
        "Each rater is left out in turn, and they and the judge are scored against the other "
        f"raters by {scoring} (Calderon, Reichart and Dror 2025). The winning rate is the share of "
        "raters that the judge wins against, at a false discovery rate of 5%; 0.5 passes. The "
        "advantage is the chance that it scores at least as well as a rater.",
        *(f"{judge.name}: {note}" for judge in judging.judges for note in judge.notes),
    ]
    header = ["Judge", "Raters tested", "Winning rate", "Advantage", "Result"]
    return Table("judges-test", "The alternative annotator test", header, rows, notes)


def _agreement_table(judging: Judging) -> Table:
    header = ["Judge", "Units", "Accuracy", "With a person", "Between people"]
    header += ["RMSE with a person", "RMSE between people"] * (judging.kind == "rating")
    rows: list[list[Cell]] = []
    for judge in judging.judges:
        shares = map(share, (judge.accuracy, judge.agreement, judge.people_agreement))
        errors = map(figure, (judge.rmse, judge.people_rmse))
        row: list[Cell] = [judge.name, count(judge.units), *shares, *errors]
        rows.append(row[: len(header)])
    note = (
        "Accuracy is against the people's commonest answer, where a unit has one. The next two "
        "columns are how often the judge and a person, or two people, give the same answer."
    )
    return Table("judges-agreement", "Agreement with people", header, rows, [note])


def _bias_table(judging: Judging) -> Table:
    is_choice = judging.kind == "preference"
    rows: list[list[Cell]] = [
        [judge.name, what, *_cells(bias), p_value(bias.p, decides=True)]
        for judge in judging.judges
        for what, bias in (
            ("The first side", judge.side_bias),
            ("High answers", judge.leniency),
            ("The longer output" if is_choice else "Twice the length", judge.length_bias),
        )
        if bias
    ]
    units = "shares of the choices" if is_choice else "the answers' units"
    notes = [f"Each is the judge less the people on the same units, in {units}."]
    if not all(judge.length_bias for judge in judging.judges):
        notes.append("A bias for length needs the outputs' texts, and some that differ in length.")
    header = ["Judge", "Bias for", "Beyond people", *_INTERVAL, "p"]
    return Table("judges-bias", "Biases", header, rows, notes)


def _powered_table(judging: Judging, plan: AnalysisPlan) -> Table:
    rows: list[list[Cell]] = [
        [
            judge.name,
            " − ".join(plan.conditions[name] for name in (each.condition, each.against) if name),
            *_cells(each.estimate),
            *_cells(each.people_alone),
            count(each.answers_saved),
        ]
        for judge in judging.judges
        for each in judge.powered
    ]
    what = "Share won" if plan.pairwise else "Mean"
    header = ["Judge", "Condition", what, *_INTERVAL, "People alone", *_INTERVAL, "Answers saved"]
    note = (
        "Each estimates what people would say of everything that was judged. It holds even for a "
        "biased judge, if people answered a random sample of the items. Answers saved are the "
        "further answers that people alone would need to be as precise."
    )
    return Table("judges-powered", "Prediction-powered estimates", header, rows, [note])


def _cells(estimate: Estimate) -> list[Cell]:
    return [figure(value) for value in (estimate.estimate, *estimate.interval())]

import json
import math
import re
from statistics import NormalDist

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.detection import confidence_by_correctness, signal_detection
from analysis.findings import analyse
from analysis.plan import Outcome
from analysis.report import Record, build_report
from analysis.report.formats import to_text
from tests.analysis.studies import task_answers, task_plan

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def report_of(answers, plan):
    """The report's words, after checking that no figure in it is undefined."""
    findings = analyse(answers, plan)
    json.dumps(findings.to_json(), allow_nan=False)
    text = to_text(build_report(findings, Record(title="T"), with_charts=False), details=True)
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return " ".join(text.split())


def with_outcome(plan, name):
    return plan.model_copy(update={"outcomes": [o for o in plan.outcomes if o.name == name]})


AWKWARD = {
    "no answers to count yet": lambda d: d.iloc[:0],
    "There is one rater": lambda d: d.assign(worker="w"),
    "There is one item": lambda d: d.assign(item="i"),
    "no answers for “c”": lambda d: d[d["condition"] != "c"],
    "no answers for “a”": lambda d: d[d["condition"] != "a"],
    "No model can be fitted: everyone said Yes": lambda d: d.assign(pred=1),
    "conditions and raters cannot be told apart": lambda d: d.assign(worker=d["condition"]),
    "compared between raters": lambda d: d.assign(worker=d["worker"] + d["condition"]),
    "The fit is singular": lambda d: d.assign(pred=d.index % 2, foil=False),
    "do not vary within any condition": lambda d: d.assign(pred=d["condition"] == "b"),
    "explain the answers exactly": lambda d: d.assign(pred=d["item"] < "i17"),
    "No answers bear on this outcome": lambda d: d.assign(pred=None),
}


@pytest.mark.parametrize("explanation", AWKWARD)
def test_awkward_data_is_explained(explanation):
    answers = AWKWARD[explanation](task_answers("verification"))
    assert explanation in report_of(answers, with_outcome(task_plan("verification"), "pred"))


@settings(max_examples=15)
@given(
    st.sampled_from(["verification", "decision", "preference"]),
    st.lists(st.tuples(*[st.integers(0, 2)] * 5), max_size=14),
)
def test_any_handful_of_answers_gets_a_report(task, rows):
    drawn = pd.DataFrame(rows, columns=["worker", "item", "condition", "x", "y"], dtype=int)
    answers = drawn.assign(
        condition=drawn["condition"].map("abc".__getitem__),
        other=drawn["condition"].map("bca".__getitem__),
        **dict.fromkeys(["pred", "correct", "followed", "first_chosen"], drawn["x"] % 2),
        **dict.fromkeys(["foil", "advice_right"], drawn["y"] % 2),
        conf=drawn["y"],
        time=drawn["x"],
    )
    assert "Methods" in report_of(answers, task_plan(task, equivalence_margin=0.1))


def test_a_condition_that_always_wins_is_found_better_with_a_note():
    answers = task_answers("preference", names="ab")
    answers["first_chosen"] = answers["condition"] > answers["other"]
    plan = with_outcome(task_plan("preference", names="ab"), "preference")
    assert "always won or always lost" in report_of(answers, plan)
    found = analyse(answers, plan).outcomes[0].comparisons[0].headline
    assert found.estimate == pytest.approx(math.log(144.5 / 0.5))
    # No smaller than a sign test over the 12 raters would give.
    assert 2 * 0.5**12 < found.p < 0.01


def test_reliance_is_counted_among_wrong_and_right_advice():
    rows = [(0, 1)] * 3 + [(0, 0)] + [(1, 1)] * 4 + [(1, 0)]
    answers = pd.DataFrame(rows, columns=["advice_right", "followed"]).assign(
        worker="w", item=range(9), condition="a"
    )
    found = analyse(answers, task_plan("decision")).to_json()["outcomes"]
    assert [found["over_reliance"]["a"][key] for key in ("n", "mean")] == [4, 3 / 4]
    assert [found["under_reliance"]["a"][key] for key in ("n", "mean")] == [5, 1 / 5]


def test_a_pairwise_rating_goes_to_the_condition_chosen():
    answers = task_answers("preference")
    chose_b = answers["condition"].where(answers["first_chosen"], answers["other"]) == "b"
    found = analyse(answers.assign(conf=2 + 3 * chose_b), task_plan("preference")).to_json()
    assert [each["mean"] for each in found["outcomes"]["conf"].values()] == [2, 5, 2]


def test_pred_counts_true_topics_only():
    answers = task_answers("verification")
    findings = analyse(answers.assign(pred=~answers["foil"]), task_plan("verification", raters=3))
    assert [row.pred.value for row in findings.table8.rows] == [3, 3, 3]
    assert [each.mean for each in findings.outcomes[0].summaries.values()] == [1, 1, 1]
    assert "no Yes or No" not in str(findings.table8.notes)


def trials(hits, misses, false_alarms, rejections):
    rows = [(1, 0)] * hits + [(0, 0)] * misses + [(1, 1)] * false_alarms + [(0, 1)] * rejections
    frame = pd.DataFrame(rows, columns=["pred", "foil"])
    return frame.assign(worker=frame.index % 7, item=frame.index % 11, condition="a")


def test_d_prime_corrects_rates_in_proportion_to_trials():
    found = signal_detection(trials(60, 0, 5, 15), ["a"], "a")["a"]
    hit, false_alarm = map(NormalDist().inv_cdf, (60.75 / 61.5, 5.25 / 20.5))
    assert (found["hit_rate"].value, found["false_alarm_rate"].value) == (1, 0.25)
    assert found["d_prime"].value == pytest.approx(hit - false_alarm)
    assert found["criterion"].value == pytest.approx(-(hit + false_alarm) / 2)
    assert 0 < found["d_prime"].low < found["d_prime"].value < found["d_prime"].high


def test_always_saying_yes_detects_nothing():
    assert signal_detection(trials(60, 0, 20, 0), ["a"], "a")["a"][
        "d_prime"
    ].value == pytest.approx(0)


def test_intervals_widen_when_raters_differ():
    answers = task_answers("simulation", names="ab", items=48).assign(correct=1)
    by_rater = answers["worker"].str[1:].astype(int) % 2
    mixed_up = by_rater.sample(frac=1, random_state=0).to_numpy()
    wide, narrow = (
        confidence_by_correctness(answers.assign(conf=conf), ["a"])["a"]["right"]
        for conf in (by_rater, mixed_up)
    )
    assert wide.high - wide.low > 1.3 * (narrow.high - narrow.low)


def test_confidence_is_split_by_correctness_under_foils():
    answers = task_answers("verification")
    answers["conf"] = 2 + 3 * (answers["pred"] != answers["foil"])
    split = analyse(answers, with_outcome(task_plan("verification"), "conf")).confidence["b"]
    assert (split["right"].value, split["wrong"].value) == (5, 2)


def test_only_excluded_people_join_the_results_without_exclusions():
    answers = task_answers("simulation")
    answers["status"] = (
        answers["worker"].map({"w0": "excluded", "w1": "surplus"}).fillna("completed")
    )
    found = analyse(answers, with_outcome(task_plan("simulation"), "conf")).to_json()
    sizes = [found[key]["conf"]["a"]["n"] for key in ("outcomes", "outcomes_with_excluded")]
    assert sizes == [64, 68]


def test_breakdowns_hold_each_groups_own_means():
    answers = task_answers("simulation")
    plan = task_plan("simulation").model_copy(
        update={"outcomes": [Outcome(name="conf", title="C")]}
    )
    means = answers.query("band == 'low'").groupby("condition")["conf"].mean()
    last = analyse(answers, plan).breakdowns["band"][-1]
    assert (last.group, last.condition, last.n) == ("low", "c", 36)
    assert last.difference.estimate == pytest.approx(means["c"] - means["a"])


@pytest.mark.parametrize(("factor", "noun"), [("worker", "rater"), ("item", "item")])
@pytest.mark.parametrize(
    ("task", "name", "method"),
    [("simulation", "conf", "cluster_robust"), ("preference", "preference", "bradley_terry")],
)
def test_a_condition_with_one_cluster_has_no_robust_test(task, name, method, factor, noun):
    answers = task_answers(task)
    shows_c = answers.filter(["condition", "other"]).eq("c").any(axis=1)
    answers.loc[shows_c, factor] = "only"
    findings = analyse(answers, with_outcome(task_plan(task), name))
    result = findings.outcomes[0]
    assert [method in each.tests for each in result.comparisons] == [True, False]
    assert f"“c” has only one {noun}" in str(result.notes)
    assert f"A condition has only 1 {noun}, so" in str(result.notes)
    assert not any(each.difference for each in findings.breakdowns["band"] if each.condition == "c")


@pytest.mark.parametrize(("points", "scale"), [(5, [1, 2, 3, 4, 5]), (None, [2, 3, 4])])
def test_a_distribution_keeps_the_points_that_nobody_chose(points, scale):
    answers = task_answers("simulation")
    answers["conf"] = 2 + 2 * (answers["condition"] == "a")
    plan = with_outcome(task_plan("simulation"), "conf")
    if not points:
        plan = plan.model_copy(update={"outcomes": [Outcome(name="conf", title="C")]})
    assert analyse(answers, plan).distributions["conf"]["a"] == dict.fromkeys(scale, 0) | {4: 72}


def test_pairwise_agreement_does_not_depend_on_the_systems_names():
    answers = task_answers("preference", raters=6)
    renamed = answers.replace({"condition": {"b": "z"}, "other": {"b": "z"}})
    before, after = (
        analyse(frame, with_outcome(task_plan("preference", names), "preference")).outcomes[0].alpha
        for frame, names in ((answers, "abc"), (renamed, "azc"))
    )
    assert before == pytest.approx(after)

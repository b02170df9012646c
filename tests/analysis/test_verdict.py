"""The first sentence of a report. Its figures are set here, so the words can be checked."""

from base64 import b64decode

import pytest
from bs4 import BeautifulSoup
from lxml import etree

from analysis.any_file import analyse_file
from analysis.estimates import Estimate
from analysis.findings import analyse
from analysis.outcomes import Comparison, OutcomeResult
from analysis.plan import AnalysisPlan, Outcome
from analysis.report import Record, build_report
from analysis.report.pages import to_html
from analysis.report.verdict import verdict
from tests.analysis.generated import ratings
from tests.analysis.studies import task_answers


def said(differences, se=0.05, all_pairs=False, **outcome):
    """`differences` are from the baseline, A. With so many df, an interval is ±1.96 errors."""
    outcome = Outcome(name="y", title="Quality", **outcome)
    scores = {"A": 0, **differences}
    plan = AnalysisPlan(
        conditions={n: n for n in scores}, baseline="A", outcomes=[outcome], all_pairs=all_pairs
    )
    tests = {(a, b): Estimate(scores[a] - scores[b], se, 1e9) for a, b in plan.pairs}
    comparisons = [Comparison(*pair, test, test.p) for pair, test in tests.items()]
    return verdict(OutcomeResult(outcome, {}, comparisons), plan)


@pytest.mark.parametrize(
    ("given", "sentence"),
    [
        (
            {"differences": {"B": 0.5}},
            "B had the highest Quality, 0.50 points above A (95% interval 0.40 to 0.60, "
            "Holm p < .001).",
        ),
        (
            {"differences": {"B": -0.9, "C": -0.5}},
            "A had the highest Quality, 0.50 points above C (95% interval 0.40 to 0.60, "
            "Holm p < .001).",
        ),
        (
            {"differences": {"B": 0.9, "C": 0.5}, "all_pairs": True},
            "B had the highest Quality, 0.40 points above C (95% interval 0.30 to 0.50, "
            "Holm p < .001).",
        ),
        (
            {"differences": {"B": 0.05}},
            "There is no clear winner: B had the highest Quality, 0.05 points above A, but that "
            "could be chance (95% interval −0.05 to 0.15, Holm p = .317).",
        ),
        (
            {"differences": {"B": 1e-16}},
            "There is no winner: B and A are level on Quality (95% interval −0.10 to 0.10, "
            "Holm p = 1.000).",
        ),
        (
            {"differences": {"B": -0.2}, "kind": "rate", "lower_is_better": True},
            "B had the lowest Quality, 20.0 percentage points below A (95% interval 10.2 to 29.8, "
            "Holm p < .001).",
        ),
        (
            {"differences": {"B": 0.6931}, "kind": "seconds"},
            "A had the lowest Quality, 0.50 times that of B (95% interval 0.45 to 0.55, "
            "Holm p < .001).",
        ),
        (
            {"differences": {"B": 1.0986}, "kind": "preference"},
            "B came first on Quality, chosen over A an estimated 75% of the time (95% interval "
            "73% to 77%, Holm p < .001).",
        ),
    ],
)
def test_one_sentence_says_who_won_by_how_much_and_how_surely(given, sentence):
    assert said(**given)[0] == sentence


def test_a_lead_that_was_not_tested_is_not_claimed():
    sentence, rest = said({"B": 0.52, "C": 0.5})
    assert "above A" in sentence
    assert "Its lead over C, the next, was not tested" in rest
    assert "higher for C than for A" in rest


def test_a_lead_that_the_other_family_doubts_is_said_to_be():
    outcome = Outcome(name="y", title="Quality")
    plan = AnalysisPlan(conditions={"A": "A", "B": "B"}, baseline="A", outcomes=[outcome])
    linear = OutcomeResult(outcome, {}, [Comparison("B", "A", Estimate(0.2, 0.2, 50), 0.3)])
    linear.method = "full_mixed"
    logit = Comparison("B", "A", Estimate(2, 0.5, 1e9), 0.01, in_units=Estimate(0.5, 0.05, 1e9))
    sentence, rest = verdict(OutcomeResult(outcome, {}, [logit], check=linear), plan)
    assert "0.50 points above A" in sentence
    assert "the full mixed model does not find this lead significant (Holm p = .300)" in rest


def verdict_on(answers, **options):
    findings = analyse_file(answers, baseline="a", **options).findings
    return verdict(findings.outcomes[0], findings.plan)


def test_a_files_outcome_can_be_better_when_lower():
    answers = ratings().query("condition != 'c'")
    answers = answers.assign(value=answers["value"] + 10 * (answers["condition"] == "b"))
    assert verdict_on(answers)[0].startswith("b had the highest")
    assert verdict_on(answers, lower_is_better=True)[0].startswith("a had the lowest")


def test_a_model_that_stands_in_is_named_under_the_verdict():
    answers = ratings().query("condition != 'c'")
    answers = answers.assign(value=(answers["condition"] == "b") | (answers.index % 2 == 0))
    rest = verdict_on(answers, family="logistic")[1]
    assert "The linear model stands in for the logistic one" in rest
    assert "singular" not in rest


def test_a_winner_is_not_claimed_over_a_condition_that_has_no_test():
    answers = task_answers("preference").rename(columns={"condition": "first", "other": "second"})
    answers["choice"] = answers["first_chosen"].map({True: "first", False: "second"})
    answers.loc[answers[["first", "second"]].eq("c").any(axis=1), "item"] = "only"
    sentence, rest = verdict_on(answers, pairwise=True)
    assert sentence.endswith("Only 2 of the 3 conditions are compared.")
    assert "“c” has only one item" in rest


def test_a_files_notes_come_first_and_long_names_stay_apart_in_the_plot():
    names = {c: f"meta-llama/{'Instruct-' * 6}seed-{c}-{'temperature-' * 3}0.7" for c in "abc"}
    plan = AnalysisPlan(
        conditions=names, baseline="a", outcomes=[Outcome(name="value", title="Value")]
    )
    document = build_report(analyse(ratings(), plan), Record(title="T", notes=["Row 7 is odd."]))
    first = BeautifulSoup(to_html(document), "html.parser").section

    order = [each.get("class", [each.name])[0] for each in first.find_all(recursive=False)]
    kept = ["report-notice", "report-verdict", "figure", "report-scroll"]
    assert [each for each in order if each in kept] == kept
    chart = etree.fromstring(b64decode(first.img["src"].partition(",")[2]))
    drawn = "".join("".join(chart.itertext()).split())
    assert all(name in drawn for name in names.values())

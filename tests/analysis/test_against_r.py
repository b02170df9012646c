"""Expected values are R's, from reference.R, which holds every command."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.agreement import krippendorff_alpha
from analysis.classical import student
from analysis.estimates import holm
from analysis.findings import analyse
from analysis.mixed import _effects, _exact, fit_mixed, fit_ordinal
from analysis.plan import AnalysisPlan, Outcome
from analysis.preference import bradley_terry, side_bias
from tests.analysis.generated import CONDITIONS, SETS, choices, ratings

R = json.loads(Path(__file__).with_name("reference.json").read_text())
PLAN = AnalysisPlan(
    conditions={name: name for name in CONDITIONS},
    baseline="a",
    outcomes=[Outcome(name="value", title="Value")],
)


def figures(estimate):
    return asdict(estimate) | {"p": estimate.p}


def assert_agrees(fit, expected):
    found = {"a": fit.mean("a"), "b_a": fit.difference("b", "a"), "c_b": fit.difference("c", "b")}
    for name, estimate in found.items():
        assert figures(estimate) == pytest.approx(expected[name], rel=1e-3)
    assert fit.variances == pytest.approx(expected["variances"], rel=1e-3, abs=1e-7)
    assert fit.reml_criterion == pytest.approx(expected["criterion"], abs=1e-4)
    assert fit.singular == expected["singular"]


@pytest.mark.parametrize("name", ["crossed", "many_raters", "singular", "between"])
def test_the_full_model_agrees_with_lmertest(name):
    assert_agrees(fit_mixed(SETS[name]()), R["mixed"][name])


def test_intercepts_alone_agree_with_lmertest():
    assert_agrees(fit_mixed(ratings(), interactions=False), R["mixed"]["intercepts"])


def test_the_exact_method_gives_the_same_fit_in_small_pieces(monkeypatch):
    monkeypatch.setattr(_exact, "_CHUNK", 500)
    assert_agrees(fit_mixed(ratings()), R["mixed"]["crossed"])


@pytest.mark.parametrize("name", ["crossed", "singular", "between"])
def test_the_path_for_large_data_is_close(name, monkeypatch):
    monkeypatch.setattr(_effects, "QUICK_CELLS", 1)
    found = fit_mixed(SETS[name](), rough=True).difference("b", "a")
    assert found.se == pytest.approx(R["mixed"][name]["b_a"]["se"], rel=0.02)
    assert found.p == pytest.approx(R["mixed"][name]["b_a"]["p"], abs=0.01)
    found, expected = fit_ordinal(SETS[name]()).difference("b", "a"), R["ordinal"][name]["b_a"]
    assert {"estimate": found.estimate, "se": found.se} == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("name", ["crossed", "many_raters", "singular", "between"])
@pytest.mark.parametrize("family", ["ordinal", "logistic"])
def test_logit_models_agree_with_clmm_and_glmer(family, name):
    answers, expected = SETS[name](), R[family][name]
    fit = fit_ordinal(answers if family == "ordinal" else answers.assign(value=answers.value > 4))
    for key, pair in (("b_a", "ba"), ("c_b", "cb")):
        found = fit.difference(*pair)
        assert {"estimate": found.estimate, "se": found.se} == pytest.approx(
            expected[key], rel=2e-3
        )
    variances = expected["variances"] | {"residual": np.pi**2 / 3}
    assert fit.variances == pytest.approx(variances, rel=2e-3, abs=1e-3)
    assert fit.deviance == pytest.approx(expected["deviance"], abs=1e-3)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_fit_does_not_depend_on_units_or_order(scale):
    answers = ratings().sample(frac=1, random_state=0)
    found = fit_mixed(answers.assign(value=scale * (answers["value"] + 1e4))).difference("b", "a")
    assert found.p == pytest.approx(R["mixed"]["crossed"]["b_a"]["p"], rel=1e-3)


def test_every_other_test_agrees_with_r():
    comparisons = analyse(ratings(), PLAN).to_json()["models"]["value"]["comparisons"]
    found = {each["condition"]: each["tests"] for each in comparisons}
    for condition, tests in R["classical"].items():
        for method, expected in tests.items():
            for key, value in expected.items():
                assert found[condition][method][key] == pytest.approx(value, rel=1e-6), method


def test_all_pairs_are_adjusted_together():
    result = analyse(ratings(), PLAN.model_copy(update={"all_pairs": True})).outcomes[0]
    pairs = {(each.condition, each.against): each for each in result.comparisons}
    assert list(pairs) == [("b", "a"), ("c", "a"), ("c", "b")]
    assert pairs["c", "b"].headline.p == pytest.approx(R["mixed"]["crossed"]["c_b"]["p"], rel=1e-3)
    smallest = min(pairs.values(), key=lambda each: each.headline.p)
    assert smallest.headline_holm == pytest.approx(3 * smallest.headline.p)


def test_the_effect_size_divides_by_all_the_variance():
    expected = R["mixed"]["crossed"]
    size = expected["b_a"]["estimate"] / sum(expected["variances"].values()) ** 0.5
    found = analyse(ratings(), PLAN).outcomes[0].comparisons[0]
    assert found.effect_size == pytest.approx(size, rel=1e-3)


def test_time_is_modelled_as_log_seconds():
    plan = PLAN.model_copy(update={"outcomes": [Outcome(name="t", title="T", kind="seconds")]})
    answers = ratings().assign(t=lambda frame: np.exp(frame["value"]))
    found = analyse(answers, plan).to_json()["outcomes"]["t"]["b"]
    assert found["estimate"] == pytest.approx(R["mixed"]["crossed"]["b_a"]["estimate"], rel=1e-3)
    assert found["mean"] == pytest.approx(answers.query("condition == 'b'")["t"].mean())


def test_equivalence_is_two_one_sided_tests():
    groups = dict(list(ratings().groupby("condition")["value"]))
    p = student(groups["b"], groups["a"]).equivalence_p(1)
    assert p == pytest.approx(R["equivalence_within_1"], rel=1e-6)


def test_holm_passes_over_missing_tests():
    # R 4.2.2: p.adjust(c(0.04, NA, 0.01, 0.03, 0.6), "holm")
    assert holm([0.04, None, 0.01, 0.03, 0.6]) == pytest.approx([0.09, None, 0.04, 0.09, 0.6])


def test_bradley_terry_agrees_with_a_clustered_logistic_regression():
    fit, _ = bradley_terry(choices())
    for name, expected in R["bradley_terry"].items():
        assert figures(fit.difference(name, "a")) == pytest.approx(expected, rel=1e-6)
    assert sum(fit.coefficients.values()) == pytest.approx(0, abs=1e-9)


def test_ties_and_side_bias_agree_with_a_clustered_logistic_regression():
    answers = SETS["tied_choices"]()
    fit, _ = bradley_terry(answers)
    found = {"b": fit.difference("b", "a"), "c": fit.difference("c", "a")}
    for name, estimate in (found | {"side": side_bias(answers)}).items():
        assert figures(estimate) == pytest.approx(R["tied_choices"][name], rel=1e-6)


def test_alpha_agrees_with_its_definition():
    answers = ratings()
    kept = answers.drop_duplicates(["worker", "item", "condition"])
    units = [list(v) for _, v in kept.groupby(["item", "condition"])["value"] if len(v) > 1]
    values = [value for unit in units for value in unit]
    counts = pd.Series(values).value_counts().sort_index()
    distances = {
        "nominal": lambda x, y: x != y,
        "ordinal": lambda x, y: (
            (counts.loc[min(x, y) : max(x, y)].sum() - (counts[x] + counts[y]) / 2) ** 2
        ),
        "interval": lambda x, y: (x - y) ** 2,
    }
    for level, distance in distances.items():
        table = {(x, y): distance(x, y) for x in counts.index for y in counts.index}
        observed = sum(table[x, y] / (len(u) - 1) for u in units for x in u for y in u)
        expected = sum(table[x, y] for x in values for y in values) / (len(values) - 1)
        assert krippendorff_alpha(answers)[level] == pytest.approx(1 - observed / expected)

"""Ordinal and logistic models as a plan asks for them. test_against_r.py checks their fits."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis.any_file import analyse_file
from analysis.errors import InputError
from analysis.findings import analyse
from analysis.mixed import _search, fit_ordinal
from analysis.plan import Outcome
from tests.analysis.generated import ratings
from tests.analysis.test_against_r import R
from tests.analysis.test_findings import report_of
from tests.analysis.test_plan import plan_of

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
VALUE = Outcome(name="value", title="Value")


def test_a_family_gives_log_odds_and_points_with_the_linear_model_as_a_check():
    answers = ratings().assign(high=lambda d: d["value"] > 4, time=lambda d: d["value"] + 1)
    others = (
        Outcome(name="high", title="H", kind="rate"),
        Outcome(name="time", title="T", kind="seconds"),
    )
    plan = plan_of(VALUE, *others, family="ordinal", equivalence_margin=0.5)
    found = analyse(answers, plan).to_json()
    models, b = found["models"], found["outcomes"]["value"]["b"]
    assert [(each["method"], each["scale"]) for each in models.values()] == [
        ("ordinal_mixed", "log odds"),
        ("logistic_mixed", "log odds"),
        ("full_mixed", "log"),
    ]
    assert b["estimate"] == pytest.approx(R["ordinal"]["crossed"]["b_a"]["estimate"], rel=0.01)
    linear = R["mixed"]["crossed"]["b_a"]
    check = models["value"]["check"]["comparisons"][0]["tests"]["full_mixed"]
    assert check["p"] == pytest.approx(linear["p"], rel=1e-3)
    # On a scale with no ceiling to speak of, points from either model are much the same.
    assert b["difference"] == pytest.approx(linear["estimate"], abs=0.05)
    assert np.diff(b["difference_ci95"]) == pytest.approx(np.diff(check["ci95"]), rel=0.1)
    assert linear["df"] / 2 < b["df"] < linear["df"]
    in_points = analyse(answers, plan_of(VALUE, equivalence_margin=0.5)).to_json()["outcomes"]
    assert b["p_equivalence"] == pytest.approx(in_points["value"]["b"]["p_equivalence"], abs=0.08)


def test_by_default_the_main_outcome_is_checked_by_the_ordinal_model():
    plan = plan_of(VALUE, Outcome(name="again", title="Again", column="value"))
    main, other = analyse(ratings(), plan).outcomes
    assert (main.method, main.check.method, other.check) == ("full_mixed", "ordinal_mixed", None)
    expected = R["ordinal"]["crossed"]["b_a"]["se"]
    assert main.check.comparisons[0].headline.se == pytest.approx(expected, rel=0.01)


def test_without_random_variance_shares_and_errors_are_the_binomials():
    # A Latin square, so that every rater and item says Yes equally often.
    rows = [
        (worker, item, condition, (worker + item) % 10 < yeses)
        for worker in range(10)
        for item in range(10)
        for condition, yeses in (("a", 3), ("b", 8))
    ]
    fit = fit_ordinal(pd.DataFrame(rows, columns=["worker", "item", "condition", "value"]))
    shares = fit.difference_in_units("b", "a")
    assert (shares.estimate, shares.se) == pytest.approx((0.5, (0.37 / 100) ** 0.5), rel=1e-3)
    assert fit.difference("b", "a").estimate == pytest.approx(np.log(4 * 7 / 3), rel=1e-3)


def test_a_mean_is_averaged_over_raters_and_items():
    fit = fit_ordinal(ratings().assign(value=lambda d: 10 * (d["value"] > 3)))
    sd = (sum(fit.variances.values()) - np.pi**2 / 3) ** 0.5
    effects = np.random.default_rng(0).normal(0, sd, 400_000)
    typical = fit._point.parameters[4 + fit.conditions.index("c")]
    assert fit.mean("c").estimate == pytest.approx(10 * expit(typical + effects).mean(), abs=0.02)


@pytest.mark.parametrize(
    ("family", "change", "reason"),
    [
        ("ordinal", lambda d: d["value"].mask(d["condition"] == "c", 7), "“c” is at the top"),
        ("ordinal", lambda d: d.index % 2 + (d["condition"] == "c"), "hardly overlap"),
        ("ordinal", lambda d: d["value"] + d.index / 1000, "more than 21 different values"),
        ("logistic", lambda d: (d["value"] > 4) & (d["condition"] != "a"), "“a” is at the bottom"),
        ("logistic", lambda d: (d["item"] < "i17") ^ (d.index == 0), "almost exactly"),
        ("logistic", lambda d: d["value"], "more than two values"),
    ],
)
def test_the_linear_model_stands_in_and_says_why(family, change, reason):
    answers, plan = ratings().assign(value=change), plan_of(VALUE, family=family)
    result = analyse(answers, plan).outcomes[0]
    assert (result.method, result.scale, result.check) == ("full_mixed", "plain", None)
    assert result.notes[0].startswith(f"The linear model stands in for the {family} one")
    assert reason in report_of(answers, plan)


def test_a_search_that_does_not_settle_is_reported(monkeypatch):
    monkeypatch.setattr(_search, "_MOST_STEPS", 1)
    result = analyse(ratings(), plan_of(VALUE, family="ordinal")).outcomes[0]
    assert "did not converge" in result.notes[0]
    assert result.method == "cluster_robust"


def test_a_logistic_model_of_a_longer_scale_is_refused_for_a_file():
    with pytest.raises(InputError, match=r"more than two values.*ordinal family"):
        analyse_file(ratings(), baseline="a", family="logistic")

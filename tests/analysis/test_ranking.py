"""test_against_r.py checks the scores, their errors and the side bias."""

import json
import math

import pandas as pd
import pytest

from analysis.any_file import analyse_file
from analysis.errors import InputError
from analysis.findings import analyse
from analysis.plan import AnalysisPlan
from analysis.presets import PREFERENCE
from tests.analysis.studies import task_answers, task_plan
from tests.analysis.test_findings import report_of, with_outcome

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def ranked(records, raters=11):
    """Each record is two conditions, and the first one's wins, ties and losses."""
    rows = [
        (first, second, value)
        for first, second, *counts in records
        for value, count in zip((1, 0.5, 0), counts, strict=True)
        for _ in range(count)
    ]
    answers = pd.DataFrame(rows, columns=["condition", "other", "first_chosen"])
    answers = answers.assign(
        item=answers.index, worker=answers.sample(frac=1, random_state=0).index % raters
    )
    names = sorted({*answers["condition"], *answers["other"]})
    plan = AnalysisPlan(
        conditions=dict(zip(names, names, strict=True)), baseline="a", outcomes=[PREFERENCE]
    )
    found = analyse(answers, plan).to_json()
    json.dumps(found, allow_nan=False)
    return found


def column(found, key):
    return [row[key] for row in found["ranking"]]


@pytest.mark.parametrize("raters", [1, 11])
def test_a_tie_is_half_a_win(raters):
    found = ranked([("a", "b", 10, 20, 70)], raters)
    best = found["ranking"][0]
    assert [best[key] for key in ("condition", "wins", "losses", "ties")] == ["b", 70, 10, 20]
    assert column(found, "best_worst") == [60, -60]
    assert column(found, "score") == pytest.approx([math.log(2), -math.log(2)])
    assert 0 < best["low"] < best["score"] < best["high"]
    # With "a" always on the first side, the side and the system are one thing.
    assert found["sides"] == {"first_share": 1 / 8, "tie_share": pytest.approx(0.2), "bias": None}


def test_a_rank_range_holds_the_conditions_that_cannot_be_told_apart():
    records = [("a", "b", 52, 0, 48), ("a", "c", 10, 0, 90), ("b", "c", 10, 0, 90)]
    found = ranked([*records, ("d", "a", 10, 0, 90)])
    assert column(found, "condition") == ["c", "a", "b", "d"]
    assert (column(found, "best_rank"), column(found, "worst_rank")) == ([1, 2, 2, 4], [1, 3, 3, 4])


def test_scores_allow_for_the_strength_of_opponents():
    found = ranked([("a", "b", 60, 0, 40), ("b", "c", 900, 0, 100)])
    assert column(found, "condition") == ["a", "b", "c"]
    assert column(found, "best_worst")[0] < column(found, "best_worst")[1]


def test_side_bias_is_apart_from_the_systems_strength():
    bias = ranked([("a", "b", 160, 0, 40), ("b", "a", 25, 0, 25)])["sides"]["bias"]
    assert bias["estimate"] == pytest.approx(math.log(4) / 2)


def test_raters_who_always_choose_the_first_side_are_found():
    sides = ranked([("a", "b", 50, 0, 0), ("b", "a", 50, 0, 0)])["sides"]
    assert sides["first_share"] == 1
    assert sides["bias"]["estimate"] > 3
    assert sides["bias"]["p"] < 0.05


@pytest.mark.parametrize(
    ("records", "order", "score"),
    [
        ([("a", "b", 6, 0, 4), ("c", "d", 1, 0, 9)], "dabc", None),
        ([("a", "b", 0, 12, 0)], "ab", pytest.approx(0)),
    ],
    ids=["never compared", "only ties"],
)
def test_choices_that_give_no_interval_are_still_counted(records, order, score):
    found = ranked(records)
    assert "".join(column(found, "condition")) == order
    assert [found["ranking"][0][key] for key in ("score", "low", "best_rank")] == [score, None, 1]


def test_a_negative_two_way_variance_gives_way_to_the_largest_one_way():
    # Every rater and every item has the same share of wins, so neither's variance is above zero.
    rows = [(w, i, "a", "b", "a" if (w + i) % 3 else "b") for w in range(6) for i in range(6)]
    choices = pd.DataFrame(rows, columns=["worker", "item", "left", "right", "choice"])
    with pytest.raises(InputError, match=r"first system's column \(--first\)"):
        analyse_file(choices, pairwise=True)
    found = analyse_file(choices, pairwise=True, first="left", second="right").to_json()
    # The error of the log odds of 24 to 12, with the correction for 36 clusters.
    se = math.sqrt((1 / 24 + 1 / 12) * 36 / 35)
    assert found["outcomes"]["preference"]["b"]["se"] == pytest.approx(se)
    assert None not in column(found, "low")


def test_a_score_without_an_interval_is_explained():
    answers = task_answers("preference")
    answers.loc[answers[["condition", "other"]].eq("c").any(axis=1), "item"] = "only"
    plan = with_outcome(task_plan("preference"), "preference")
    assert "A score has no interval: “c” has only one item" in report_of(answers, plan)

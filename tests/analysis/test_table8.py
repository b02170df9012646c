import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.table8 import PUBLISHED, Cell, table8

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

COLUMNS = ["worker", "item", "condition", "pred", "conf", "time"]
CONDITIONS = {"c1": "One", "c0": "Base", "c2": "Two"}

# R 4.2.2:
#   d <- expand.grid(r=0:2, i=0:7, c=0:2)
#   d <- d[!(d$c==2 & (d$i==7 | (d$i==0 & d$r==0))),]
#   d$pred <- as.numeric((d$i*5 + d$r*3 + d$c*d$i) %% 7 < 4 + d$c)
#   d$conf <- pmin(5, 1 + (d$i*3) %% 4 + (d$r + d$i*d$c) %% 2 + (d$c==1 & d$r<2))
#   d$time <- ifelse((d$i + d$r*2 + d$c) %% 9 == 0, NA, 5 + (d$i*7 + d$r*11 + d$c*13) %% 17 / 2)
# and then for each outcome y and condition k:
#   m <- tapply(d[[y]], d[c("i","c")], mean, na.rm=TRUE)
#   mean(d[[y]][d$c==k], na.rm=TRUE)
#   t.test(m[,k+1], m[,1], paired=TRUE)$p.value
#   t.test(d[[y]][d$c==k], d[[y]][d$c==0], var.equal=TRUE)$p.value
FROM_R = {
    ("c0", "pred"): (3 * 0.583333333333, None, None),
    ("c1", "pred"): (3 * 0.708333333333, 0.0796020124552, 0.375978096741),
    ("c2", "pred"): (3 * 0.65, 0.35591768375, 0.660144885766),
    ("c0", "conf"): (2.83333333333, None, None),
    ("c1", "conf"): (3.58333333333, 2.54099055445e-06, 0.0450787582654),
    ("c2", "conf"): (3, 0.35591768375, 0.661210998039),
    ("c0", "time"): (9.14285714286, None, None),
    ("c1", "time"): (8.81818181818, 0.496912396365, 0.669880342968),
    ("c2", "time"): (9.16666666667, 0.695874369515, 0.976746654926),
}
ANSWERS = [
    (
        r,
        i,
        f"c{c}",
        int((i * 5 + r * 3 + c * i) % 7 < 4 + c),
        min(5, 1 + i * 3 % 4 + (r + i * c) % 2 + (c == 1 and r < 2)),
        np.nan if (i + r * 2 + c) % 9 == 0 else 5 + (i * 7 + r * 11 + c * 13) % 17 / 2,
    )
    for r, i, c in product(range(3), range(8), range(3))
    if not (c == 2 and (i == 7 or i == r == 0))
]


def build(answers=ANSWERS, conditions=CONDITIONS, simulated=False):
    frame = pd.DataFrame(answers, columns=COLUMNS).sample(frac=1, random_state=0)
    return table8(frame, conditions=conditions, baseline="c0", raters=3, simulated=simulated)


@pytest.mark.parametrize(("condition", "outcome"), FROM_R)
def test_figures_match_r(condition, outcome):
    record = next(record for record in build().to_records() if record["condition"] == condition)
    figures = [record[outcome + suffix] for suffix in ("", "_p_items", "_p_answers")]
    assert figures == pytest.approx(FROM_R[condition, outcome], abs=1e-10)


def test_rows_are_in_display_order_with_counts_and_stars():
    rows = [(row.title, row.answers, row.conf.text) for row in build().rows]
    assert rows == [("One", 24, "3.58*"), ("Base", 24, "2.83"), ("Two", 20, "3.00")]


def test_star_follows_item_means_and_not_answers():
    # Many answers on two items, of which only one improves.
    scores = {(0, "c0"): 2, (1, "c0"): 2, (0, "c1"): 5, (1, "c1"): 2}
    conf = build([(w, *key, 1, score, 1) for w in range(30) for key, score in scores.items()])
    cell = conf.rows[0].conf
    # Differences 3 and 0 give t = 1 on one degree of freedom, so p = 1/2.
    assert (cell.p_items_text, cell.p_answers_text, cell.text) == (".500", "<.001", "3.50")


def test_one_constant_condition_is_still_tested():
    answers = [(0, i, "c1", 1, 3, 1) for i in range(4)]
    answers += [(1, i, "c0", yes, 3, 1) for i, yes in enumerate([1, 0, 0, 1])]
    # R 4.2.2: t.test(c(1,1,1,1), c(1,0,0,1), var.equal=TRUE)$p.value
    assert build(answers).rows[0].pred.p_answers == pytest.approx(0.133974596216)


@pytest.mark.parametrize(
    ("p", "text"),
    [(None, "–"), (0.0009, "<.001"), (0.0123, ".012"), (0.0498, "<.050"), (1.0, "1.000")],
)
def test_p_values_are_printed_as_in_papers(p, text):
    assert Cell(1.0, p_items=p).p_items_text == text


def grid(pred=1, conf=lambda item, c: 3, time=lambda item, c: None, items=3):
    return [(0, i, f"c{c}", pred, conf(i, c), time(i, c)) for i in range(items) for c in range(3)]


@pytest.mark.parametrize(
    ("answers", "outcome", "note"),
    [
        ([], "pred", "no answers yet."),
        ([a for a in ANSWERS if a[2] != "c1"], "conf", "no answers yet for “One”"),
        ([a for a in ANSWERS if a[2] != "c0"], "conf", "until the baseline, “Base”, has answers"),
        (grid(), "pred", "“One” and “Two”: everyone said Yes"),
        (grid(pred=0), "pred", "everyone said No"),
        (grid(), "conf", "every answer is the same"),
        (grid(), "time", "no page time: 9 of 9"),
        (grid(time=lambda i, c: i if c else None), "time", "the baseline has no page time"),
        (grid(time=lambda i, c: i / 10 + c / 10), "time", "by the same amount"),
        (grid(conf=lambda i, c: c + 1, items=1), "conf", "fewer than two items"),
        ([(0, 0, "other", 1, 1, 1)], "pred", "other conditions are not shown: 1"),
    ],
)
def test_missing_test_is_explained(answers, outcome, note):
    table = build(answers)
    cell = getattr(table.rows[0], outcome)
    assert (cell.p_items, cell.star) == (None, False)
    assert note in " ".join(table.notes)


def test_frame_without_columns_is_no_answers():
    table = table8(pd.DataFrame(), conditions=CONDITIONS, baseline="c0", raters=5, simulated=False)
    assert [(row.answers, row.pred.text) for row in table.rows] == [(0, "–")] * 3


@pytest.mark.parametrize("simulated", [True, False])
def test_every_output_says_when_answers_are_simulated(simulated):
    table = build(simulated=simulated)
    for output in (table.to_text(), table.to_latex(), " ".join(table.notes)):
        assert ("simulated" in output) == simulated
    assert [record["simulated"] for record in table.to_records()] == [simulated] * 3
    assert pd.read_csv(io.StringIO(table.to_csv()))["simulated"].tolist() == [simulated] * 3


def test_users_titles_stay_text_in_every_output():
    table = build(conditions={"c1": "=1+1", "c0": "50%_a&b", "c2": "[x]\n\x1b"})
    frame = pd.read_csv(io.StringIO(table.to_csv()))
    assert frame["title"].tolist()[:2] == ["'=1+1", "50%_a&b"]
    assert frame["conf"].tolist() == pytest.approx([3.58333333333, 2.83333333333, 3])
    assert r"50\%\_a\&b & 24 & 1.75 & – & – & 2.83" in table.to_latex()
    assert "50%" not in table.to_latex()
    assert "\n{[}x{]} & 20" in table.to_latex()
    assert "\x1b" not in table.to_text()


def test_text_columns_line_up_under_wide_characters():
    lines = build(conditions={"c1": "東京", "c0": "Base"}).to_text().splitlines()
    assert lines[2].startswith("Explanation  Answers  Pred")
    assert lines[4].startswith("東京         24       2.12")
    assert lines[5].startswith("Base         24       1.75")


def test_published_rows_print_as_in_the_paper():
    assert [(row.title, row.pred.text, row.conf.text, row.time.text) for row in PUBLISHED] == [
        ("No-concept", "4.70", "4.15", "11.31"),
        ("KW-same-number", "4.82", "4.40*", "11.64"),
        ("KW-same-length", "4.77", "4.31*", "11.37"),
        ("KW-replacement", "4.74", "4.22", "12.34"),
    ]


any_answer = st.tuples(
    st.just(0),
    st.integers(0, 2),
    st.sampled_from(["c0", "c1"]),
    st.sampled_from([0, 1]),
    st.integers(1, 5),
    st.sampled_from([None, np.nan, np.inf, 0, 0.1, 0.3, 1e6, 1e300]),
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(any_answer, max_size=12))
def test_any_answers_give_valid_json_without_warnings(answers):
    records = json.loads(json.dumps(build(answers).to_records(), allow_nan=False))
    assert sum(record["answers"] for record in records) == len(answers)

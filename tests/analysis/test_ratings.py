import csv
import io
import json

import pytest

from analysis.any_file import Columns, analyse_file
from analysis.errors import InputError
from analysis.ratings import parse_scores, read_ratings
from analysis.report import build_report

BATCH_HEADER = [
    *["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "AcceptTime", "SubmitTime"],
    *["Input.system", "Answer.taskAnswers", "Approve", "Reject"],
]


def tidy(values, **options):
    lines = [f"w{at % 3};i{at // 2};{'ab'[at % 2]};{value}" for at, value in enumerate(values)]
    text = "\n".join(["worker;item;condition;value", *lines])
    return read_ratings(io.BytesIO(text.encode()), **{"baseline": "a", "name": "r.csv"} | options)


def batch(answers=None):
    """As Amazon writes it: each row is two fields short."""
    dates = [
        ("Wed May 06 14:23:48 PDT 2020", "Wed May 06 14:24:08 PDT 2020"),
        ("2020-05-06 21:00:00 UTC", "Wed May 06 14:00:30 PDT 2020"),
    ]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(BATCH_HEADER)
    for at, status in enumerate(["Approved", "Submitted", "Rejected", "Approved"]):
        given = [{"fits": {"yes": at == 0, "no": at > 0}, "conf": at + 1, "kind": {"label": "Ok"}}]
        cell = answers or json.dumps(given, indent=1)
        writer.writerow(
            [f"H{at // 2}", f"A{at}", f"W{at}", status, *dates[at % 2], "ab"[at % 2], cell]
        )
    return io.BytesIO(text.getvalue().encode())


def test_a_batch_needs_only_its_condition_and_outcome():
    columns = Columns(condition="system", outcomes=["fits", "Answer.conf", "WorkTimeInSeconds"])
    ratings = read_ratings(batch(), baseline="A", columns=columns)
    assert ratings.answers.to_numpy().tolist() == [
        ["W0", "H0", "a", 1, 1, 20],
        ["W1", "H0", "b", 0, 2, 30],
        ["W3", "H1", "b", 0, 4, 30],
    ]
    assert [each.kind for each in ratings.plan.outcomes] == ["rate", "rating", "seconds"]
    assert ratings.rejected == 1
    assert "from 2020-05-06 21:00 to 2020-05-06 21:24 UTC" in ratings.notes[1]


def test_cut_json_names_its_row():
    with pytest.raises(InputError, match=r"row 2: Answer\.taskAnswers is not JSON"):
        read_ratings(batch('[{"fits": '), baseline="a")


def test_words_are_refused_by_name_until_they_have_scores():
    with pytest.raises(InputError, match=r"“Good” \(rows 2 and 4\)"):
        tidy(["Good", "bad", "Good", "5"])
    ratings = tidy(
        ["Good", "bad", "Good", "5"], columns=Columns(scores=parse_scores(["good=2", "Bad = -1"]))
    )
    assert list(ratings.answers["value"]) == [2, -1, 2]
    assert "“5” (row 5)" in ratings.notes[0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["YES", "no", "Yes", "nO"], [1, 0, 1, 0]),
        (["TRUE", "false", "1", "0"], [1, 0, 1, 0]),
        (["4,5", "−2", "1,250", "1E2"], [4.5, -2, 1.25, 100]),
    ],
)
def test_spellings_of_values(cells, values):
    assert list(tidy(cells).answers["value"]) == values


@pytest.mark.parametrize("stray", ["a", "NaN", "inf", "1e999", "yes", "4/5"])
def test_a_value_that_is_not_a_number_is_named(stray):
    ratings = tidy([3, 4, stray, 5])
    assert list(ratings.answers["value"]) == [3, 4, 5]
    assert f"“{stray}” (row 4)" in ratings.notes[0]


def test_a_point_that_could_mark_thousands_gets_a_note():
    assert "“1.220” (row 3) is read with a decimal point" in tidy([920, "1.220"]).notes[0]
    assert not tidy([920, "1.22"]).notes


def test_empty_values_are_counted():
    assert "1 row with no value" in tidy([3, "", 4, 5]).notes[0]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1,250", "3"], {}, "row 2: the comma in “1,250”"),
        ([1, 2], {"baseline": "z"}, "no condition “z”. Choose one of “a” and “b”"),
        ([1, 2], {"baseline": ""}, "Name the baseline"),
        ([1, 2], {"columns": Columns(item="doc")}, "no column “doc”"),
        (["", ""], {}, "no values under “value”"),
    ],
)
def test_refusals_name_the_cause(cells, options, message):
    with pytest.raises(InputError, match=message):
        tidy(cells, **options)


def test_an_answer_without_its_rater_is_refused():
    text = b"worker,item,condition,value\nw,i,a,1\n,i,b,2\n"
    with pytest.raises(InputError, match="row 3: nothing under “worker”"):
        analyse_file(io.BytesIO(text), baseline="a")


def test_a_batch_without_a_condition_column_is_one_condition():
    result = analyse_file(batch(), columns=Columns(outcomes=["conf"]))
    summary = build_report(result.findings, result.record, with_charts=False).sections[0]
    assert "Answer.conf has a mean of 2.333 and a median of 2.000." in summary.blocks
    found = result.to_json()
    assert [(c["n"], c["mean"]) for c in found["outcomes"]["conf"].values()] == [(3, 7 / 3)]
    assert "--condition" in str(found["notes"])


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"baseline": "a"}, "--condition"),
        ({"columns": Columns(condition="model")}, "--condition"),
        ({"columns": Columns(item="doc")}, "--item"),
        ({}, "--outcome"),
    ],
)
def test_a_missing_column_names_its_flag_and_the_choices(options, flag):
    with pytest.raises(InputError, match=f"{flag}.*“Input.system”"):
        analyse_file(batch(), **options)


def with_foils(marks, outcome="Pred"):
    rows = [f"w{at},i{at},a,{'No' if at < 2 else 'Yes'},3,{mark}" for at, mark in enumerate(marks)]
    text = "\n".join([f"worker,item,condition,{outcome},conf,Foil", *rows])
    return analyse_file(io.BytesIO(text.encode()), columns=Columns(outcomes=[outcome, "conf"]))


@pytest.mark.parametrize("marks", ["1,1,0,0", "TRUE,yes,False,", "1.0,1.0,0.0,0.0"])
def test_foils_in_any_file_are_left_out_of_pred_only(marks):
    found = with_foils(marks.split(",")).to_json()
    pred, conf = (each["a"] for each in found["outcomes"].values())
    assert (pred["n"], pred["mean"], conf["n"]) == (2, 1, 4)
    assert "true topics only: 2." in found["notes"][0]


def test_doubtful_foils_are_named():
    assert "“value” includes any foils" in with_foils("1100", "value").record.notes[0]
    with pytest.raises(InputError, match="row 3: “x” under “Foil”"):
        with_foils("1x00")


def test_stray_values_are_counted_in_good_grammar():
    assert "1 value outside" in tidy([3, 4, "x", 5]).notes[0]
    assert "2 values outside" in tidy([3, 4, "x", 5, "y"]).notes[0]

import io
from pathlib import Path

import pytest

from analysis.any_file import analyse_file
from analysis.errors import InputError
from tests.analysis.test_ratings import tidy

CASES = Path(__file__).parents[1] / "cases"
SCALE = [1, 2, 3, 4, 5, 3, 4, 2]


def analysed(case, **options):
    return analyse_file(CASES / case, **{"baseline": "a"} | options).to_json()


def assert_clean(found, outcome="value"):
    a, b = found["outcomes"][outcome].values()
    assert (found["answers"], found["workers"], found["items"]) == (24, 3, 4)
    assert (a["mean"], b["mean"]) == pytest.approx((31 / 12, 44 / 12))
    assert b["p"] == pytest.approx(8.87e-5, rel=0.01)


def test_a_clean_file_has_no_notes():
    assert_clean(found := analysed("clean.csv"))
    assert found["notes"] == []


def test_a_slip_is_named_and_counted():
    found = analysed("slip.csv")
    assert found["answers"] == 25
    assert "“111111” (row 26)" in found["notes"][0] and "--scale" in found["notes"][0]


@pytest.mark.parametrize("option", [{"scale": (1, 5)}, {"missing": ["111111.0"]}])
def test_a_scale_or_a_code_settles_a_slip(option):
    assert_clean(found := analysed("slip.csv", **option))
    [note] = found["notes"]
    assert note.startswith("Left out") and "“111111” (row 26)" in note


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (SCALE, [99, 99, 99, 99]),
        (SCALE, [9]),
        (SCALE, [-1]),
        (SCALE, [34]),
        (SCALE, [-99, 99]),
        ([0, 1, 1, 0], [9]),
        ([0, 35, 80, 100, 62], [-99]),
        ([0, 35, 80, 100, 62], [999]),
        ([0.31, 0.52, 0.48, 0.9], [52]),
    ],
)
def test_codes_and_slips_are_suspect(usual, odd):
    [note] = [note for note in tidy([*usual, *odd]).notes if "far from" in note]
    assert all(f"“{value}”" in note for value in odd)
    assert not any(f"“{value}”" in note for value in usual)


@pytest.mark.parametrize(
    "values",
    [
        [6, 6, 6, 5, 6, 1],
        [10, 9, 10, 10, 0],
        [5, 6, 7, 9, 10],
        [95, 90, 100, 88, 12],
        [0, 0, 0, 0, 0, 25, 50, 100],
        [-3, -1, 0, 1, 2, 2],
        [10, 20, 50, 100, 100, 200, 500],
    ],
)
def test_rare_answers_on_a_scale_are_not_suspect(values):
    assert tidy(values).notes == []


def test_a_scale_leaves_times_and_yes_or_no_alone():
    text = b"worker,item,condition,conf,pred,time\nw,i,a,4,0,31\nw,j,a,7,1,28\n"
    found = analyse_file(io.BytesIO(text), scale=(1, 5)).to_json()["outcomes"]
    assert [each["a"]["n"] for each in found.values()] == [1, 2, 2]


@pytest.mark.parametrize(("scale", "cause"), [((5, 1), "lowest"), ((10, 20), "no value")])
def test_a_scale_that_cannot_be_right_is_refused(scale, cause):
    with pytest.raises(InputError, match=cause):
        analysed("clean.csv", scale=scale)


def test_repeated_rows_are_named_and_counted():
    found = analysed("pasted_twice.csv")
    assert found["answers"] == 48
    assert "24 rows repeat others exactly (rows 26, 27, 28 and 21 more)" in found["notes"][0]


def test_repeated_measures_get_no_note():
    text = b"worker,item,condition,value,round\nw,i,a,3,1\nw,i,a,3,2\nw,i,b,4,1\n"
    assert analyse_file(io.BytesIO(text), baseline="a").to_json()["notes"] == []


def test_a_comma_that_could_mark_thousands_gets_a_note():
    assert "“7,500” (row 3) is read as 7.5" in tidy(["4,5", "7,500", "6"]).notes[0]
    assert not tidy(["4,5", "7,25", "6"]).notes


def test_a_site_is_told_the_option_and_no_flag():
    assert "--" not in analysed("slip.csv", flags=False)["notes"][0]
    with pytest.raises(InputError, match=r"“a” and “b”\.$") as refusal:
        analysed("clean.csv", baseline="z", flags=False)
    assert refusal.value.option == "baseline"

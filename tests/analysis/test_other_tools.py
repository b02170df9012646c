"""Every layout holds the answers of cases/clean.csv, so each must give its result."""

import io
import json

import pandas as pd
import pytest

from analysis.any_file import analyse_file, preview_file
from analysis.errors import InputError
from analysis.options import Columns
from analysis.ratings import read_ratings
from tests.analysis.test_suspect_values import CASES, analysed, assert_clean

CLEAN = pd.read_csv(CASES / "clean.csv")
ROWS = list(CLEAN.itertuples(index=False))
PATTERN = "{item}_{condition}"
QUALTRICS = (CASES / "qualtrics_wide.csv").read_text()


def file(content):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    elif not isinstance(content, str):
        content = json.dumps(content, indent=1)
    return io.BytesIO(content.encode())


def read(content, **columns):
    return read_ratings(file(content), baseline=None, columns=Columns(**columns))


def assert_same_answers(ratings):
    found = ratings.answers[["item", "condition", ratings.plan.outcomes[0].name]]
    assert sorted(found.to_numpy().tolist()) == sorted(CLEAN.iloc[:, 1:].to_numpy().tolist())
    assert ratings.answers["worker"].nunique() == 3


def wide(name=lambda row: f"{row.item}_{row.condition}"):
    named = CLEAN.assign(name=list(map(name, ROWS)))
    return named.pivot(index="worker", columns="name", values="value").reset_index()


@pytest.mark.parametrize(
    ("case", "options", "note"),
    [
        ("from_r.txt", {}, ""),
        ("qualtrics_wide.csv", {"wide": PATTERN}, "previews and tests: 1."),
        ("jspsych.json", {"worker": "subject", "outcomes": ["clear"]}, "no answer, left out: 3."),
        ("label_studio.json", {"outcomes": ["clear"]}, "Cancelled annotations left out: 1."),
    ],
)
def test_each_case_gives_the_clean_result(case, options, note):
    assert_clean(found := analysed(case, **options), options.get("outcomes", ["value"])[0])
    assert note in " ".join(found["notes"])


@pytest.mark.parametrize(("separator", "quote"), [(" ", ""), ("\t", ""), ("\t", '"'), (",", '"')])
def test_write_table_with_other_settings(separator, quote):
    text = (CASES / "from_r.txt").read_text()
    assert_same_answers(read(text.replace(" ", separator).replace('"', quote)))


def test_write_table_of_some_rows_with_an_empty_value():
    text = '"worker","item","condition","value"\n"7","w","i","a",\n"2","w","j","a",3\n'
    assert list(read(text + '"4","w","k","a",5\n').answers["item"]) == ["j", "k"]


def test_a_comma_in_every_text_is_not_taken_for_row_names():
    with pytest.raises(InputError, match="row 2: 5 cells"):
        read("worker,item,condition,value\n1,t,a,4,5\n2,t,b,3,5\n")


def test_qualtrics_leaves_out_spam_and_unfinished_work_however_it_is_coded():
    text = QUALTRICS.replace("Survey Preview", "1").replace("IP Address,True", "0,1")
    text += "2026-03-02,8,1,r4,1,1,1,1,1,1,1,1\n2026-03-02,0,0,r5,1,1,,,,,,\n"
    assert_same_answers(ratings := read(text, wide=PATTERN))
    assert "spam: 1. Left out as unfinished responses: 1." in ratings.notes[0]


def test_empty_rows_and_trailing_spaces_change_nothing():
    lines = QUALTRICS.splitlines(keepends=True)
    for at in (1, 2, 3):
        assert_same_answers(read("".join([*lines[:at], "\n", *lines[at:]]), wide=PATTERN))
    assert_same_answers(read((CASES / "from_r.txt").read_text().replace("\n", " \n")))


def test_qualtrics_with_one_or_two_header_rows():
    lines = QUALTRICS.splitlines(keepends=True)
    for headers in (1, 2):
        assert_same_answers(read("".join(lines[:headers] + lines[3:]), wide=PATTERN))


def test_columns_that_only_look_like_stimuli_are_named_and_ignored():
    table = wide().assign(PROLIFIC_PID="5f3a", age_years=31, t1_comment="Fine", t1_a_DO=2)
    assert_same_answers(ratings := read(table, wide=PATTERN))
    assert "“PROLIFIC_PID”, “age_years” and “t1_comment”" in ratings.notes[0]


def test_names_may_hold_the_patterns_separator():
    table = wide(lambda row: f"doc_{row.item}_{'kw_attn' if row.condition == 'a' else 'lime'}")
    answers = read(table.drop(columns="worker"), wide=PATTERN).answers
    assert set(answers["condition"]) == {"kw_attn", "lime"}
    assert set(answers["item"]) == {"doc_t1", "doc_t2", "doc_t3", "doc_t4"}
    assert answers["worker"].nunique() == 3


def test_a_pattern_can_name_outcomes_or_raters_and_leave_other_roles_to_columns():
    text = "who,arm,t1.clear,t1.fair,t2.clear,t2.fair\nr1,a,1,2,3,\nr2,b,,,4,5\n"
    answers = read(text, wide="{item}.{outcome}", worker="who", condition="arm").answers
    assert answers[["worker", "item", "condition", "clear", "fair"]].fillna(0).values.tolist() == [
        ["r1", "t1", "a", 1, 2],
        ["r1", "t2", "a", 3, 0],
        ["r2", "t2", "b", 4, 5],
    ]
    by_rater = CLEAN.pivot(index=["item", "condition"], columns="worker", values="value")
    assert_same_answers(read(by_rater.reset_index(), wide="R{worker}"))


def test_a_slip_in_a_wide_table_names_its_row():
    ratings = read(QUALTRICS.replace("r2,3,3", "r2,3,333"), wide=PATTERN)
    assert "“333” (row 6)" in ratings.notes[-1]


def test_a_map_names_the_columns():
    names = {(row.item, row.condition): f"Q{at}" for at, row in enumerate(ROWS)}
    text = "Column;Item;Condition\n" + "".join(f"{q};{i};{c}\n" for (i, c), q in names.items())
    table = wide(lambda row: names[row.item, row.condition]).assign(Q99=7)
    assert_same_answers(read(table, column_map=file(text)))
    for more, cause in (("Q100;t5;a", "no column “Q100”"), ("q23;t5;a", "row 10: that column")):
        with pytest.raises(InputError, match=cause):
            read(table, column_map=file(text + more))


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        (QUALTRICS, {}, r"\(--wide\).*\(--columns\)"),
        (QUALTRICS, {"wide": "{item}-{condition}"}, "No column .* fits.*“t1_a”"),
        (QUALTRICS, {"wide": "{item}{condition}"}, "something between"),
        (QUALTRICS, {"wide": "{item}_{system}"}, "{condition}"),
        (QUALTRICS.replace("IP Address", "Spam"), {"wide": PATTERN}, "no answers.*spam: 3"),
        ("worker,item,first,second,choice\nw,i,a,b,a\n", {}, r"\(--pairwise\)"),
        ("worker,item,first,second,choice\nw,i,a,b,\n", {"pairwise": True}, "no choices"),
        ([{"data": {}, "annotations": [1]}], {}, "row 1: the annotations"),
    ],
    ids=range(8),
)
def test_a_layout_that_cannot_be_read_names_the_way_to_read_it(content, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **columns)


def test_jspsych_as_csv_as_version_6_wrote_it_and_as_an_array_for_each_person():
    trials = json.loads((CASES / "jspsych.json").read_text())
    table = pd.DataFrame(trials)
    table["responses"] = table.pop("response").map(json.dumps, na_action="ignore")
    assert_same_answers(read(table.fillna("null")))
    assert_same_answers(read("\n".join(json.dumps(trials[at : at + 9]) for at in (0, 9, 18))))


def test_a_jspsych_trial_with_an_item_and_no_answer_is_named():
    trials = json.loads((CASES / "jspsych.json").read_text())
    trials[2]["response"] = "damaged"
    assert "Some of them have an item: row 3." in read(trials).notes[-1]


def test_jspsych_buttons_beside_a_continue_button():
    trial = {"trial_type": "html-button-response", "trial_index": 1, "response": 0}
    rated = [trial | row._asdict() | {"response": row.value, "value": None} for row in ROWS]
    table = pd.DataFrame([trial | {"worker": "r1"}, *rated]).drop(columns="value")
    assert_same_answers(read(table))


def test_label_studios_short_exports():
    table = CLEAN.rename(columns={"worker": "annotator"}).assign(annotation_id=range(24))
    table["clear"] = [[{"rating": value}] for value in table.pop("value")]
    assert_same_answers(read(table.to_dict("records"), outcomes=["clear"]))


def test_label_studios_pairwise_choices():
    result = {"from_name": "better", "type": "pairwise", "value": {"selected": "right"}}
    annotation = {"completed_by": {"id": 7}, "result": [result]}
    task = {"id": 1, "data": {"first": "a", "second": "b"}, "annotations": [annotation]}
    assert read([task], pairwise=True).answers.values.tolist() == [["7", "1", "a", "b", 0]]


@pytest.mark.parametrize(
    "answer",
    [
        lambda value: {"label_annotations": {"clear": {f"scale_{value}": str(value)}}},
        lambda value: {"labels": {"clear": {"slider": value}}},
        lambda value: {f"clear:::scale_{value}": "true"},
        lambda value: {f"clear.{value}": str(value)},
    ],
)
def test_potato_with_the_condition_in_its_ids(answer):
    rows = [("r1", "consent.html", 1), *((w, f"{i}_{c}", v) for w, i, c, v in ROWS)]
    lines = [{"user_id": w, "instance_id": name} | answer(value) for w, name, value in rows]
    assert_same_answers(ratings := read("\n".join(map(json.dumps, lines)), wide=PATTERN))
    assert "pages left out: 1." in ratings.notes[0]


def choices(*cells, **columns):
    rows = [f"w,i{at},a,B,{cell}" for at, cell in enumerate(cells)]
    text = "\n".join(["worker,item,first,second,choice", *rows, "w,i,a,a,first"])
    return read(text, pairwise=True, **columns)


def test_a_choice_is_a_side_a_tie_or_a_systems_name():
    ratings = choices("First", "second", "TIE", "A", "b", "c", "")
    assert list(ratings.answers["first_chosen"]) == [1, 0, 0.5, 1, 0]
    assert "“c” (row 7)" in ratings.notes[1] and "with itself: “first” (row 9)" in ratings.notes[2]


def test_choices_in_other_words_need_scores():
    with pytest.raises(InputError, match=r"“1” \(rows 2 and 4\).*--score"):
        choices(1, 2, 1)
    assert list(choices(1, 2, scores={"1": 1, "2": 0}).answers["first_chosen"]) == [1, 0]


def test_a_data_frame_is_read_as_its_file():
    assert_clean(analyse_file(CLEAN, baseline="a").to_json())


@pytest.mark.parametrize("case", ["clean.csv", "jspsych.json", "label_studio.json"])
def test_a_previews_suggestion_reads_its_file(case):
    preview = preview_file(CASES / case)
    assert preview.conditions == ["a", "b"]
    found = analyse_file(CASES / case, preview.suggested, baseline="a").to_json()
    assert_clean(found, preview.suggested.outcomes[0])
